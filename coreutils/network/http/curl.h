#pragma once

#include "coreutils/network/http/transfer.h"

namespace vshvm::http {

inline constexpr int kCurlUsage = 2;

struct CurlFormPart {
  String name, content;
  std::optional<String> fileName = {}, type = {};
  std::optional<String> source = {}; // The file that it attaches.
};

struct CurlOptions {
  using Text = std::optional<std::string_view>;

  Vector<std::string_view> urls;
  Vector<Text> outputs; // One that is empty is named as in the URL.
  HeaderList headers;
  std::optional<String> data;
  Vector<CurlFormPart> form;
  Vector<std::string_view> cookies, addresses;
  Text method, agent, referrer, range, user, token, upload, socketPath;
  Text mostRedirects, timeout, connectTimeout, retries, retryDelay, retryTime;
  Text outputDirectory, headPath, format, jarPath, resumeAt, rate;
  std::optional<AddressFamily> family;
  bool isJson = false, wantsHead = false, usesQuery = false, follows = false, decompresses = false, verifies = true;
  bool retriesRefused = false, retriesAll = false, createsDirectories = false, includesHead = false;
  bool fails = false, failsWithBody = false, isSilent = false, showsErrors = false, isVerbose = false;
  bool acceptsBareBody = false, showsVersion = false, usesHttp10 = false, takesServersName = false;
};

// The options that may be repeated, whose order matters. A mistake ends the command.
void addHeaders(Process &proc, CurlOptions &options, std::string_view argument);
void addText(Process &proc, CurlOptions &options, std::string_view argument);
void addBinary(Process &proc, CurlOptions &options, std::string_view argument);
void addRaw(Process &proc, CurlOptions &options, std::string_view argument);
void addEncoded(Process &proc, CurlOptions &options, std::string_view argument);
void addJson(Process &proc, CurlOptions &options, std::string_view argument);
void addFormPart(Process &proc, CurlOptions &options, std::string_view argument);
void addFormText(Process &proc, CurlOptions &options, std::string_view argument);

// Of a file, or for "-", of standard input.
Chunk contentOf(Process &proc, std::string_view path);
// Of an option that takes a number. These end the command if it has something else.
Nanoseconds secondsOption(Process &proc, std::string_view name, CurlOptions::Text text, Nanoseconds ifAbsentOrZero);
int64_t countOption(Process &proc, std::string_view name, CurlOptions::Text text, int64_t ifAbsent);

// All that does not depend on the URL.
Request commonRequest(Process &proc, const CurlOptions &options);
// Adds the data of -G, and the name of the file of -T.
std::optional<Url> completeUrl(const CurlOptions &options, std::string_view text);

// All that -w can tell of one URL.
struct CurlOutcome {
  const Request &request;
  const Response &response;
  std::string_view address; // As it was given.
  size_t index;
  std::string_view path; // Of its body.
};

// Fills in the format of -w, and writes it.
void writeOut(Process &proc, std::string_view format, const CurlOutcome &outcome);

} // namespace vshvm::http
