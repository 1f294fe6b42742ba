#include "plugins/curl/commands.h"
#include "plugins/curl/destination.h"

#include <algorithm>
#include <cstring>

namespace vshvm::network {
namespace {

constexpr int kUsage = 2, kBadUrl = 3, kHttpError = 22, kCannotWrite = 23, kTimedOut = 28;
constexpr int kCannotConnect = 7;

constexpr plugin::OptionSpec kOptions[] = {
    {0, "url", "URL", "another way to give a URL"},
    {'X', "request", "METHOD", "use this method"},
    {'I', "head", "", "fetch and write only the headers"},
    {'G', "get", "", "put the data in the query"},
    {'H', "header", "LINE", "add a header, or those in @FILE"},
    {'A', "user-agent", "NAME", "set User-Agent"},
    {'e', "referer", "URL", "set Referer"},
    {'b', "cookie", "NAME=VALUE", "send cookies"},
    {'r', "range", "FIRST-LAST", "ask for only these bytes"},
    {'u', "user", "USER:PASSWORD", "log in with Basic authentication"},
    {0, "oauth2-bearer", "TOKEN", "send a bearer token"},
    {'d', "data", "DATA", "POST this, or @FILE without its newlines"},
    {0, "data-ascii", "DATA", "the same"},
    {0, "data-binary", "DATA", "POST this, or @FILE as it is"},
    {0, "data-raw", "DATA", "POST this, even if it starts with @"},
    {0, "data-urlencode", "DATA", "POST [NAME=]TEXT or [NAME]@FILE, encoded"},
    {0, "json", "DATA", "POST this or @FILE as JSON"},
    {'F', "form", "NAME=CONTENT", "POST a part of a form: text, @FILE or <FILE"},
    {0, "form-string", "NAME=TEXT", "the same, always as text"},
    {'T', "upload-file", "FILE", "PUT this file"},
    {'L', "location", "", "follow redirects"},
    {0, "max-redirs", "N", "follow at most N"},
    {0, "compressed", "", "ask for a compressed body, and decompress it"},
    {'k', "insecure", "", "do not check the server's certificate"},
    {'m', "max-time", "SECONDS", "give up after this long"},
    {0, "connect-timeout", "SECONDS", "the same for connecting"},
    {0, "retry", "N", "try up to N times more after a passing failure"},
    {0, "retry-delay", "SECONDS", "wait this long each time, in place of doubling"},
    {0, "retry-connrefused", "", "count a refused connection as passing"},
    {0, "retry-all-errors", "", "count every failure as passing"},
    {'o', "output", "FILE", "write the next URL's body to FILE"},
    {'O', "remote-name", "", "the same, to a file named as in the URL"},
    {0, "output-dir", "DIR", "put those files in DIR"},
    {0, "create-dirs", "", "make the directories that they need"},
    {'i', "include", "", "write the headers before the body"},
    {'D', "dump-header", "FILE", "write the headers to FILE"},
    {'w', "write-out", "FORMAT", "afterwards write FORMAT, with %{http_code} and the like filled in"},
    {'f', "fail", "", "for a status from 400 up, write no body and exit with 22"},
    {0, "fail-with-body", "", "the same, but write the body"},
    {'s', "silent", "", "write no error messages"},
    {'S', "show-error", "", "write them even so"},
    {'v', "verbose", "", "show the request and the response's headers"},
    {'g', "globoff", "", "URLs are never expanded (no effect)"},
    {'N', "no-buffer", "", "output is never held back (no effect)"},
    {'#', "progress-bar", "", "progress is never shown (no effect)"},
    {0, "no-progress-meter", "", "the same (no effect)"},
    {'q', "disable", "", "no configuration is ever read (no effect)"},
    {0, "http1.1", "", "the version is agreed with the server (no effect)"},
    {0, "http2", "", "the same (no effect)"},
};

class Curl {
public:
  explicit Curl(const plugin::Context &context) : context_(context), requests_(context) {
    if (const char *path = context.option("dump-header"))
      heads_.emplace(context, path);
  }

  int fetch(const std::string &address, const vshvm_pair *output) {
    const std::optional<Url> url = Url::parse(address);
    if (!url)
      return report(kBadUrl, "URL using bad/illegal format or missing URL");
    const Request request = requests_.requestFor(*url);
    const std::string path = output ? pathFor(*url, *output) : "-";
    double delay = numberOption(context_, "curl", "retry-delay", 0), growth = delay > 0 ? 1 : 2;
    Response response = attempt(request, path);
    for (auto left = static_cast<long>(numberOption(context_, "curl", "retry", 0)); left > 0 && isPassing(response);
         --left) {
      delay = std::min(std::max(delay * growth, 1.0), 600.0);
      context_.sleep(delay);
      response = attempt(request, path);
    }
    if (const char *format = context_.option("write-out"))
      writeOut(context_, *format == '@' ? context_.readFile(format + 1) : format, request, response);
    return response.error;
  }

private:
  int report(int code, const std::string &message) const {
    if (!context_.option("silent") || context_.option("show-error"))
      context_.writeError("curl: (" + std::to_string(code) + ") " + message + '\n');
    return code;
  }

  std::string pathFor(const Url &url, const vshvm_pair &output) const {
    std::string path =
        output.name == std::string_view("output") ? output.value : url.path.substr(url.path.rfind('/') + 1);
    if (path.empty())
      throw plugin::Exit{
          kCannotWrite,
          "curl: Remote file name has no length!\ncurl: (23) Failed writing received data to disk/application"};
    if (const char *directory = context_.option("output-dir"); directory && path != "-")
      path = std::string(directory) + '/' + path;
    if (context_.option("create-dirs") && path.find('/', 1) != std::string::npos)
      context_.makeDirectories(path.substr(0, path.rfind('/')));
    return path;
  }

  bool isPassing(const Response &response) const {
    const long status = response.status;
    return response.error == kTimedOut || (response.error && context_.option("retry-all-errors")) ||
           (response.error == kCannotConnect && context_.option("retry-connrefused")) || status == 408 ||
           status == 429 || status == 500 || (status >= 502 && status <= 504);
  }

  // Only what the script itself asked for: the host's credentials are added later.
  void showRequest(const Request &request) const {
    std::string text =
        "> " + request.method + ' ' + request.url.target() + " HTTP/1.1\r\n> Host: " + request.url.authority() + "\r\n";
    for (const std::string &header : request.headers)
      text.append("> ").append(header).append("\r\n");
    context_.writeError(text + "> \r\n");
  }

  void showHead(std::string_view head) const {
    for (size_t size = 0; (size = head.find('\n') + 1) > 0; head.remove_prefix(size))
      context_.writeError("< " + std::string(head.substr(0, size)));
  }

  Response attempt(const Request &request, const std::string &path) {
    Destination body(context_, path);
    const bool isVerbose = context_.option("verbose"), dropsErrors = context_.option("fail");
    Receiver receiver{.onBody = [&](std::string_view bytes) { body.write(bytes); }};
    if (isVerbose)
      receiver.onRequest = [&](const Request &each) { showRequest(each); };
    receiver.onHead = [&](const Response &response, bool) {
      if (isVerbose)
        showHead(response.head);
      if (heads_)
        heads_->write(response.head);
      if (context_.option("include") || !request.wantsBody)
        body.write(response.head);
      return !dropsErrors || response.status < 400;
    };
    Response response;
    try {
      response = transfer(context_, request, receiver);
      if (!response.error && response.status >= 400 && (dropsErrors || context_.option("fail-with-body"))) {
        response.error = kHttpError;
        response.message = "The requested URL returned error: " + std::to_string(response.status);
      }
      if (!response.error)
        body.write("");
      body.flush();
      if (heads_)
        heads_->flush();
    } catch (const plugin::FileFailure &failure) {
      if (!context_.option("silent"))
        context_.writeError("Warning: Failed to open the file " + path + ": " + std::strerror(failure.code) + '\n');
      response.error = kCannotWrite;
      response.message = "Failure writing output to destination";
    }
    if (response.error)
      report(response.error, response.message);
    return response;
  }

  const plugin::Context &context_;
  const CurlRequests requests_;
  std::optional<Destination> heads_;
};

int runCurl(const plugin::Context &context) {
  std::vector<std::string> urls = context.operands();
  std::vector<const vshvm_pair *> outputs;
  for (const vshvm_pair *option = context.invocation().options; option->name; ++option) {
    const std::string_view name = option->name;
    if (name == "url")
      urls.emplace_back(option->value);
    else if (name == "output" || name == "remote-name")
      outputs.push_back(option);
  }
  if (urls.empty())
    throw plugin::Exit{kUsage, "curl: no URL specified!\ncurl: try 'curl --help' for more information"};
  outputs.resize(urls.size());
  Curl curl(context);
  int status = 0;
  for (size_t i = 0; i < urls.size(); ++i)
    status = curl.fetch(urls[i], outputs[i]);
  return status;
}

} // namespace

constexpr plugin::CommandSpec kCurl{"curl", "[OPTION]... URL...",
                                    "Make HTTP requests, where the sandbox's network policy allows them.", kOptions,
                                    runCurl};

} // namespace vshvm::network
