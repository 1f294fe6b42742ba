#include "coreutils/network/http/curl.h"

#include "coreutils/network/http/destination.h"
#include "text/prefix.h"
#include "vm/kernel/command.h"

namespace vshvm::http {
namespace {

void addOutput(Process &, CurlOptions &options, std::string_view path) { options.outputs.emplace_back(path); }
void addRemoteName(Process &, CurlOptions &options, std::string_view) { options.outputs.emplace_back(); }

constexpr Option kOptions[] = {
    value<&CurlOptions::urls>(0, "url", "URL", "another way to give a URL"),
    value<&CurlOptions::method>('X', "request", "METHOD", "use this method"),
    flag<&CurlOptions::wantsHead>('I', "head", "fetch and write only the headers"),
    flag<&CurlOptions::usesQuery>('G', "get", "put the data in the query"),
    handler<addHeaders>('H', "header", "LINE", "add a header, or those in @FILE"),
    value<&CurlOptions::agent>('A', "user-agent", "NAME", "set User-Agent"),
    value<&CurlOptions::referrer>('e', "referer", "URL", "set Referer"),
    value<&CurlOptions::cookies>('b', "cookie", "NAME=VALUE", "send cookies"),
    value<&CurlOptions::range>('r', "range", "FIRST-LAST", "ask for only these bytes"),
    value<&CurlOptions::user>('u', "user", "USER:PASSWORD", "log in with Basic authentication"),
    value<&CurlOptions::token>(0, "oauth2-bearer", "TOKEN", "send a bearer token"),
    handler<addText>('d', "data", "DATA", "POST this, or @FILE without its newlines"),
    handler<addText>(0, "data-ascii", "DATA", ""),
    handler<addBinary>(0, "data-binary", "DATA", "POST this, or @FILE as it is"),
    handler<addRaw>(0, "data-raw", "DATA", "POST this, even if it starts with @"),
    handler<addEncoded>(0, "data-urlencode", "DATA", "POST [NAME=]TEXT or [NAME]@FILE, encoded"),
    handler<addJson>(0, "json", "DATA", "POST this or @FILE as JSON"),
    handler<addFormPart>('F', "form", "NAME=CONTENT", "POST a part of a form: text, @FILE or <FILE"),
    handler<addFormText>(0, "form-string", "NAME=TEXT", "the same, always as text"),
    value<&CurlOptions::upload>('T', "upload-file", "FILE", "PUT this file"),
    flag<&CurlOptions::follows>('L', "location", "follow redirects"),
    value<&CurlOptions::mostRedirects>(0, "max-redirs", "N", "follow at most N"),
    flag<&CurlOptions::decompresses>(0, "compressed", "ask for a compressed body, and decompress it"),
    flag<&CurlOptions::verifies, false>('k', "insecure", "do not check the server's certificate"),
    value<&CurlOptions::socketPath>(0, "unix-socket", "PATH", "connect to this socket of the sandbox"),
    flag<&CurlOptions::family, AddressFamily::Inet>('4', "ipv4", "on the loopback, use only IPv4"),
    flag<&CurlOptions::family, AddressFamily::Inet6>('6', "ipv6", "on the loopback, use only IPv6"),
    flag<&CurlOptions::acceptsBareBody>(0, "http0.9", "on the loopback, take a response that has no headers"),
    value<&CurlOptions::timeout>('m', "max-time", "SECONDS", "give up after this long"),
    value<&CurlOptions::connectTimeout>(0, "connect-timeout", "SECONDS", "the same for connecting"),
    value<&CurlOptions::retries>(0, "retry", "N", "try up to N times more after a passing failure"),
    value<&CurlOptions::retryDelay>(0, "retry-delay", "SECONDS", "wait this long each time, in place of doubling"),
    value<&CurlOptions::retryTime>(0, "retry-max-time", "SECONDS", "try again only for this long"),
    flag<&CurlOptions::retriesRefused>(0, "retry-connrefused", "count a refused connection as passing"),
    flag<&CurlOptions::retriesAll>(0, "retry-all-errors", "count every failure as passing"),
    handler<addOutput>('o', "output", "FILE", "write the next URL's body to FILE"),
    handler<addRemoteName>('O', "remote-name", "", "the same, to a file named as in the URL"),
    value<&CurlOptions::outputDirectory>(0, "output-dir", "DIR", "put those files in DIR"),
    flag<&CurlOptions::createsDirectories>(0, "create-dirs", "make the directories that they need"),
    flag<&CurlOptions::includesHead>('i', "include", "write the headers before the body"),
    value<&CurlOptions::headPath>('D', "dump-header", "FILE", "write the headers to FILE"),
    value<&CurlOptions::format>('w', "write-out", "FORMAT",
                                "afterwards write FORMAT, with %{http_code} and the like filled in"),
    flag<&CurlOptions::fails>('f', "fail", "for a status from 400 up, write no body and exit with 22"),
    flag<&CurlOptions::failsWithBody>(0, "fail-with-body", "the same, but write the body"),
    flag<&CurlOptions::isSilent>('s', "silent", "write no error messages"),
    flag<&CurlOptions::showsErrors>('S', "show-error", "write them even so"),
    flag<&CurlOptions::isVerbose>('v', "verbose", "show the request and the response's headers"),
    flag<&CurlOptions::showsVersion>('V', "", "show the version"),
    noEffect('g', "globoff", "", "URLs are never expanded"),
    noEffect('N', "no-buffer", "", "output is never held back"),
    noEffect('#', "progress-bar", "", "progress is never shown"),
    noEffect(0, "no-progress-meter", "", ""),
    noEffect('q', "disable", "", "no configuration is ever read"),
    noEffect(0, "noproxy", "HOSTS", "no proxy is ever used"),
    noEffect(0, "http1.1", "", "the version is agreed with the server"),
    noEffect(0, "http2", "", ""),
};

constexpr std::string_view kVersion = "7.88.1 (vshvm)";
constexpr std::string_view kUsageHint = "curl: try 'curl --help' for more information\n";

class Curl final : Receiver {
public:
  Curl(Process &proc, const CurlOptions &options)
      : proc_(proc), options_(options), request_(commonRequest(proc, options)) {
    if (options.headPath)
      heads_.emplace(proc, *options.headPath);
    std::string_view format = options.format.value_or("");
    format_ = takePrefix(format, '@') ? contentOf(proc, format) : Chunk::copyOf(format);
  }

  // `output` is null for standard output.
  int fetch(std::string_view address, const CurlOptions::Text *output) {
    const std::optional<Url> url = completeUrl(options_, address);
    if (!url)
      return report(kBadUrl, "URL using bad/illegal format or missing URL");
    request_.url = *url;
    const Response response = attemptUntilDone(output ? pathFor(*output) : "-");
    if (format_)
      writeOut(proc_, format_.view(), request_, response);
    return response.error;
  }

private:
  int report(int code, std::string_view message) const {
    if (!options_.isSilent || options_.showsErrors)
      proc_.warn('(', code, ") ", message);
    return code;
  }

  String pathFor(CurlOptions::Text output) const {
    String path(output.value_or(request_.url.fileName()));
    if (path.empty())
      proc_.die(kCannotWrite,
                "Remote file name has no length!\ncurl: (23) Failed writing received data to disk/application");
    if (options_.outputDirectory && path != "-")
      path = concat(*options_.outputDirectory, '/', path);
    if (options_.createsDirectories && path.find('/', 1) != kNotFound)
      proc_.files().makeDirectories(path.substr(0, path.rfind('/'))); // If it fails, so does the file.
    return path;
  }

  // What curl calls a failure that is worth another try, and otherwise nothing.
  std::string_view passingProblem(const Response &response) const {
    const int64_t status = response.status;
    if (response.isForbidden)
      return "";
    if (response.error == kTimedOut)
      return ": timeout";
    if (response.error == kCannotConnect && options_.retriesRefused)
      return ": connection refused";
    if (status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504))
      return ": HTTP error";
    return response.error && options_.retriesAll ? "(retrying all errors)" : "";
  }

  Response attemptUntilDone(std::string_view path) {
    constexpr Nanoseconds kLongestDelay = 600 * kSecond;
    const Nanoseconds fixedDelay = secondsOption(proc_, "retry-delay", options_.retryDelay, 0);
    const Nanoseconds patience = secondsOption(proc_, "retry-max-time", options_.retryTime, kForever);
    const Nanoseconds start = proc_.now();
    Nanoseconds growingDelay = kSecond;
    for (int64_t left = countOption(proc_, "retry", options_.retries, 0);; --left) {
      Response response = attempt(path);
      const std::string_view problem = passingProblem(response);
      if (left <= 0 || problem.empty() || proc_.now() - start >= patience)
        return response;
      const Nanoseconds asked = parseSeconds(response.header("retry-after")).value_or(0);
      const Nanoseconds delay = std::max(asked, fixedDelay ? fixedDelay : growingDelay);
      if (!options_.isSilent)
        proc_.printError("Warning: Problem ", problem, ". Will retry in ", delay / kSecond, " seconds. ", left,
                         " retries left.\n");
      proc_.sleep(delay);
      growingDelay = std::min(2 * growingDelay, kLongestDelay);
    }
  }

  Response attempt(std::string_view path) {
    body_.emplace(proc_, path);
    Response response = transfer(proc_, request_, *this);
    if (response.status >= 400 && (options_.fails || options_.failsWithBody))
      response.fail(kHttpError, concat("The requested URL returned error: ", response.status));
    if (!response.error)
      body_->write("");
    for (const std::optional<Destination> *each : {&body_, &heads_}) {
      if (!*each || !(*each)->error())
        continue;
      if (!options_.isSilent && !(*each)->isOpen())
        proc_.printError("Warning: Failed to open the file ", (*each)->path(), ": ", (*each)->error().message(), '\n');
      response.fail(kCannotWrite, "Failure writing output to destination");
    }
    if (response.error)
      report(response.error, response.message);
    return response;
  }

  void showLines(std::string_view mark, std::string_view text) const {
    if (!options_.isVerbose)
      return;
    for (const std::string_view line : split(text, '\n'))
      if (!line.empty())
        proc_.printError(mark, line, '\n');
  }

  void onProgress(std::string_view line) override { showLines("* ", line); }
  // Only what the script itself asked for: the host's credentials are added later.
  void onRequest(const Request &request) override {
    if (options_.isVerbose)
      showLines("> ", request.head());
  }
  bool onHead(const Response &response, bool) override {
    showLines("< ", response.head);
    if (heads_ && !heads_->write(response.head))
      return false;
    if ((options_.includesHead || options_.wantsHead) && !body_->write(response.head))
      return false;
    return !options_.fails || response.status < 400;
  }
  bool onBody(const Chunk &bytes) override { return body_->write(bytes); }

  Process &proc_;
  const CurlOptions &options_;
  Request request_;
  Chunk format_;
  std::optional<Destination> heads_, body_;
};

int runCurl(Process &proc, CurlOptions &options, Args operands) {
  if (options.showsVersion) {
    proc.out().print("curl ", kVersion, '\n');
    return 0;
  }
  options.urls.insert(options.urls.begin(), operands.begin(), operands.end());
  if (options.urls.empty()) {
    proc.printError("curl: no URL specified!\n", kUsageHint);
    return kCurlUsage;
  }
  Curl curl(proc, options);
  int status = 0;
  for (size_t i = 0; i < options.urls.size(); ++i)
    status = curl.fetch(options.urls[i], i < options.outputs.size() ? &options.outputs[i] : nullptr);
  return status;
}

} // namespace
} // namespace vshvm::http

namespace vshvm {

extern constexpr Command curlCommand = makeCommand<http::runCurl>(
    {.name = "curl",
     .usage = "[OPTION]... URL...",
     .summary = "Make HTTP requests, to the sandbox's loopback and to what its network policy allows.",
     .options = http::kOptions,
     .usageStatus = http::kCurlUsage,
     .version = http::kVersion,
     .usageHint = http::kUsageHint});

} // namespace vshvm
