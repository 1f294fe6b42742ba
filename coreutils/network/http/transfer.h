// HTTP requests, for curl and wget. Each one, and each redirect anew, goes either to a socket of the sandbox or to the
// curl plugin, which holds it to the network policy.
#pragma once

#include "coreutils/network/http/url.h"
#include "vm/kernel/addresses.h"
#include "vm/kernel/process.h"

namespace vshvm::http {

// As curl numbers them. The plugin may give others.
inline constexpr int kUnsupportedProtocol = 1, kBadUrl = 3, kCannotConnect = 7, kWeirdReply = 8, kPartialBody = 18,
                     kHttpError = 22, kCannotWrite = 23, kCannotRead = 26, kTimedOut = 28, kTlsError = 35,
                     kBadArgument = 43, kTooManyRedirects = 47, kEmptyReply = 52, kReceiveError = 56,
                     kBadCertificate = 60, kBadEncoding = 61;

// Lines as curl takes them: "Name:" keeps that header from being sent, and "Name;" sends it empty.
class HeaderList {
public:
  void add(std::string_view line) { lines_.emplace_back(line); }
  // Unless there is a line of that name.
  void addDefault(std::string_view name, std::string_view value);
  // The same, before the others.
  void prependDefault(std::string_view name, std::string_view value);
  void remove(std::string_view name);
  bool has(std::string_view name) const;
  // Whether each is one line that starts with a name.
  bool isWellFormed() const;
  const Vector<String> &lines() const { return lines_; }

private:
  Vector<String> lines_;
};

struct Request {
  // The request line and the headers, as a socket of the sandbox gets them.
  String head() const;

  Url url;
  String method = "GET";
  bool keepsMethod = false; // Even where a redirect would turn it into GET.
  bool wantsBody = true;
  HeaderList headers;
  std::optional<Chunk> body;
  String bodyType = "application/x-www-form-urlencoded"; // Unless a header says otherwise.
  std::optional<String> userAndPassword;
  bool decompresses = false, verifies = true;
  bool isLenient = false; // As wget is: it takes a response with no head, or with a line that is no header.
  std::optional<AddressFamily> family;
  std::optional<std::string_view> socketPath; // In place of the URL's host and port.
  Nanoseconds timeout = kForever, connectTimeout = kForever, idleTimeout = kForever;
  std::optional<int64_t> mostRedirects; // They are not followed without it.
};

struct Response {
  // Empty if it has none of that name.
  std::string_view header(std::string_view name) const;
  // Only the first failure counts. Returns false.
  bool fail(int code, String why);

  int error = 0;
  String message;
  bool isForbidden = false; // So that there is no use in trying again.
  Url url;
  int64_t status = 0, redirects = 0;
  String reason, version, address;
  String head; // As it was received.
  std::optional<Url> location;
  uint64_t size = 0;
  Nanoseconds time = 0, timeToLookUp = 0, timeToConnect = 0, timeToFirstByte = 0;
};

class Receiver {
public:
  // What `curl -v` says of connecting.
  virtual void onProgress(std::string_view) {}
  virtual void onRequest(const Request &) {}
  // For each response, redirects too. These two return false to do without the rest.
  virtual bool onHead(const Response &response, bool isLast) = 0;
  virtual bool onBody(const Chunk &bytes) = 0;

protected:
  ~Receiver() = default;
};

Response transfer(Process &proc, Request request, Receiver &receiver);

// From a number of seconds, which may have a fraction.
std::optional<Nanoseconds> parseSeconds(std::string_view text);

} // namespace vshvm::http
