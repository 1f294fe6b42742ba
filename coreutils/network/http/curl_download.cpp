#include "coreutils/network/http/curl_download.h"

namespace vshvm::http {
namespace {

// A number, with B, K, M or G.
uint64_t parseRate(Process &proc, std::string_view text) {
  constexpr int64_t kHighest = INT32_MAX;
  const size_t power = text.empty() ? kNotFound : std::string_view("bkmg").find(toLower(text.back()));
  if (power != kNotFound)
    text.remove_suffix(1);
  const int64_t number = parseInteger(text).value_or(-1);
  if (number < 0)
    proc.die(kCurlUsage, "option --limit-rate: is badly used here");
  return static_cast<uint64_t>(std::min(number, kHighest)) << (power == kNotFound ? 0 : 10 * power);
}

} // namespace

CurlDownload::CurlDownload(Process &proc, const CurlOptions &options, const Request &request,
                           const CurlOptions::Text *output)
    : proc_(proc), options_(options), request_(request),
      takesServersName_(options.takesServersName && output && !*output),
      bytesPerSecond_(parseRate(proc, options.rate.value_or("0"))) {
  const std::string_view name = output ? output->value_or(request.url.fileName()) : "-";
  if (name.empty() && !takesServersName_)
    proc.die(kCannotWrite,
             "Remote file name has no length!\ncurl: (23) Failed writing received data to disk/application");
  path_ = placed(name);
  if (!options.resumeAt)
    return;
  keptSize_ = sizeOfDownload(proc, path_);
  offset_ = keptSize_;
  if (options.resumeAt != "-")
    offset_ = std::max<int64_t>(countOption(proc, "continue-at", options.resumeAt, 0), 0);
}

String CurlDownload::placed(std::string_view name) const {
  String path(name);
  if (options_.outputDirectory && path != "-")
    path = concat(*options_.outputDirectory, '/', path);
  if (options_.createsDirectories && path.find('/', 1) != kNotFound)
    proc_.files().makeDirectories(path.substr(0, path.rfind('/'))); // If it fails, so does the file.
  return path;
}

void CurlDownload::start() {
  if (body_ && offset_ > 0)
    body_->cutTo(keptSize_);
  body_.emplace(proc_, path_, offset_ > 0 ? kOpenExtend : kOpenReplace);
  failure_ = {};
  startTime_ = proc_.now();
  written_ = 0;
}

bool CurlDownload::takeHead(const Response &response) {
  if (offset_ > 0 && request_.wantsBody && response.url.isHttp())
    return continuesAtOffset(response);
  return takeServersName(response);
}

bool CurlDownload::takeRedirect(const Response &response) { return takeServersName(response); }

bool CurlDownload::isComplete(const Response &response) const {
  constexpr int kPastTheEnd = 416;
  return offset_ > 0 && response.status == kPastTheEnd;
}

bool CurlDownload::continuesAtOffset(const Response &response) {
  if (firstByteOf(response.header("content-range")) == offset_)
    return true;
  if (isComplete(response) || response.contentLength() == offset_)
    return false;
  return failure_.fail(kBadRange, "HTTP server doesn't seem to support byte ranges. Cannot resume.");
}

// A name that the server chooses never replaces a file.
bool CurlDownload::takeServersName(const Response &response) {
  if (!takesServersName_ || hasServersName_)
    return true;
  String name = fileNameIn(response.header("content-disposition"), false);
  if (name.size() > 2 && name.starts_with('\'') && name.ends_with('\''))
    name = fileNameIn(concat("filename=\"", name.substr(1, name.size() - 2), '"'), false);
  if (name.empty())
    return true;
  body_.emplace(proc_, placed(name), kOpenReplace | kOpenExclusive);
  if (!body_->write(""))
    return failure_.fail(kCannotWrite, "Failed writing header");
  path_ = body_->path();
  hasServersName_ = true;
  return true;
}

bool CurlDownload::takeBody(Chunk bytes) {
  if (bytesPerSecond_ == 0)
    return body_->write(bytes);
  while (bytes) {
    const double seconds = static_cast<double>(written_) / static_cast<double>(bytesPerSecond_);
    const auto due = static_cast<Nanoseconds>(seconds * static_cast<double>(kSecond));
    const Nanoseconds wait = std::min(due, request_.timeout) - (proc_.now() - startTime_);
    if (wait > 0)
      proc_.sleep(wait);
    if (due >= request_.timeout)
      return failure_.fail(kTimedOut, concat("Operation timed out after ", request_.timeout / (kSecond / 1000),
                                             " milliseconds with ", written_, " bytes received"));
    const auto size = static_cast<size_t>(std::min<uint64_t>(bytes.size(), bytesPerSecond_));
    proc_.work(4);
    if (!body_->write(bytes.slice(0, size)))
      return false;
    bytes.removePrefix(size);
    written_ += size;
  }
  return true;
}

void CurlDownload::finish(Response &response) {
  if (failure_.error)
    response.fail(failure_.error, failure_.message);
  if (!response.error)
    body_->write("");
}

} // namespace vshvm::http
