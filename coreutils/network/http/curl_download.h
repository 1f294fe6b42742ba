// What curl does with one URL's body: where it goes, from which byte, and how fast.
#pragma once

#include "coreutils/network/http/curl.h"
#include "coreutils/network/http/destination.h"

namespace vshvm::http {

class CurlDownload {
public:
  // `output` is null for standard output.
  CurlDownload(Process &proc, const CurlOptions &options, const Request &request, const CurlOptions::Text *output);

  // How many bytes -C skips.
  uint64_t offset() const { return offset_; }
  // Before each attempt. It takes back what the last one wrote to a file.
  void start();
  // A redirect may name the file too. False if that file cannot be made.
  bool takeRedirect(const Response &response);
  // Whether it says that a download which was to be resumed is whole already.
  bool isComplete(const Response &response) const;
  // Of the last response. These two return false if the rest is not wanted.
  bool takeHead(const Response &response);
  bool takeBody(Chunk bytes);
  // Adds its own failure to the response.
  void finish(Response &response);

  Destination &destination() { return *body_; }

private:
  String placed(std::string_view name) const;
  bool continuesAtOffset(const Response &response);
  bool takeServersName(const Response &response);

  Process &proc_;
  const CurlOptions &options_;
  const Request &request_;
  const bool takesServersName_;
  const uint64_t bytesPerSecond_; // 0 for no limit.
  String path_;
  uint64_t offset_ = 0, keptSize_ = 0;
  bool hasServersName_ = false;

  // Of this attempt.
  std::optional<Destination> body_;
  Response failure_;
  Nanoseconds startTime_ = 0;
  uint64_t written_ = 0;
};

} // namespace vshvm::http
