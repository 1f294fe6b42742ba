#include "plugins/curl/commands.h"
#include "plugins/curl/destination.h"

#include <algorithm>
#include <cstring>

namespace vshvm::network {
namespace {

constexpr int kFileError = 3, kNetworkError = 4, kCertificateError = 5, kUnauthorized = 6, kServerError = 8;
constexpr int kCurlCertificateError = 60;

constexpr plugin::OptionSpec kOptions[] = {
    {'O', "output-document", "FILE", "write every body to FILE, or for -, to standard output"},
    {'P', "directory-prefix", "DIR", "put the files in DIR"},
    {0, "no-clobber", "", "skip a URL whose file exists"},
    {0, "spider", "", "only check that each URL is there"},
    {0, "header", "LINE", "add a header"},
    {'U', "user-agent", "NAME", "set User-Agent"},
    {0, "user", "USER", "log in with Basic authentication"},
    {0, "password", "PASSWORD", "with this password"},
    {0, "method", "METHOD", "use this method"},
    {0, "post-data", "DATA", "POST this"},
    {0, "post-file", "FILE", "POST this file"},
    {0, "body-data", "DATA", "send this with --method"},
    {0, "content-on-error", "", "keep the body of a failed request"},
    {0, "max-redirect", "N", "follow at most N redirects"},
    {0, "no-check-certificate", "", "do not check the server's certificate"},
    {'T', "timeout", "SECONDS", "give up connecting after this long"},
    {'S', "server-response", "", "show the responses' headers"},
    {'q', "quiet", "", "write no messages"},
    {0, "no-verbose", "", "messages are always short (no effect)"},
    {'n', "", "LETTER", "-nv is --no-verbose, and -nc is --no-clobber"},
    {'t', "tries", "N", "each URL is tried once (no effect)"},
    {0, "show-progress", "", "progress is never shown (no effect)"},
};

class Wget {
public:
  explicit Wget(const plugin::Context &context) : context_(context), keepsFiles_(context.option("no-clobber")) {
    for (const vshvm_pair *option = context.invocation().options; option->name; ++option) {
      const std::string_view name = option->name, value = option->value;
      if (name == "header")
        request_.headers.emplace_back(value);
      if (name == "n" && value != "v" && value != "c")
        throw plugin::Exit{2, "wget: illegal option -- `-n" + std::string(value) + '\''};
      keepsFiles_ = keepsFiles_ || (name == "n" && value == "c");
    }
    request_.headers.push_back("User-Agent: " + valueOf("user-agent", "Wget/1.21.3"));
    if (context.option("user"))
      request_.userAndPassword = valueOf("user", "") + ':' + valueOf("password", "");
    if (const char *path = context.option("post-file"))
      request_.body = context.readFile(path);
    else if (context.option("post-data") || context.option("body-data"))
      request_.body = valueOf("post-data", valueOf("body-data", ""));
    request_.wantsBody = !context.option("spider");
    request_.method = valueOf("method", request_.body ? "POST" : request_.wantsBody ? "GET" : "HEAD");
    request_.verifies = !context.option("no-check-certificate");
    request_.connectTimeout = numberOption(context, "wget", "timeout", 0);
    request_.mostRedirects = static_cast<long>(numberOption(context, "wget", "max-redirect", 20));
    if (const char *path = context.option("output-document"))
      document_.emplace(context, path).write("");
  }

  int fetch(const std::string &address) {
    const std::optional<Url> url = Url::parse(address);
    if (!url)
      return report(1, address + ": Invalid URL.");
    request_.url = *url;
    std::optional<Destination> own;
    if (!document_) {
      const std::string path = pathFor(*url);
      if (context_.exists(path))
        return report(0, "File ‘" + path + "’ already there; not retrieving.");
      own.emplace(context_, path);
    }
    Destination &body = own ? *own : *document_;
    try {
      return download(body);
    } catch (const plugin::FileFailure &failure) {
      return report(kFileError, body.path() + ": " + std::strerror(failure.code));
    }
  }

private:
  std::string valueOf(const char *option, const std::string &fallback) const {
    return context_.option(option) ? context_.option(option) : fallback;
  }

  int report(int status, const std::string &message) const {
    if (!context_.option("quiet"))
      context_.writeError(message + '\n');
    return status;
  }

  std::string pathFor(const Url &url) const {
    std::string name = url.path.ends_with('/') ? "index.html" : url.path.substr(url.path.rfind('/') + 1);
    for (const char c : url.query ? '?' + *url.query : "")
      name += c == '/' ? "%2F" : std::string(1, c);
    if (const char *directory = context_.option("directory-prefix")) {
      context_.makeDirectories(directory);
      name = std::string(directory) + '/' + name;
    }
    std::string path = name;
    for (int copy = 1; !keepsFiles_ && context_.exists(path); ++copy)
      path = name + '.' + std::to_string(copy);
    return path;
  }

  int download(Destination &body) const {
    const auto onHead = [&](const Response &response, bool isLast) {
      std::string_view head = context_.option("server-response") ? std::string_view(response.head) : "";
      for (size_t size = 0; (size = head.find_first_of("\r\n")) > 0 && size < head.size();
           head.remove_prefix(head.find('\n') + 1))
        context_.writeError("  " + std::string(head.substr(0, size)) + '\n');
      const bool isWanted =
          isLast && request_.wantsBody && (response.status < 400 || context_.option("content-on-error"));
      if (isWanted)
        body.write("");
      return isWanted;
    };
    const Response response =
        transfer(context_, request_, {.onHead = onHead, .onBody = [&](std::string_view bytes) { body.write(bytes); }});
    body.flush();
    if (response.error)
      return report(response.location                         ? kServerError
                    : response.error == kCurlCertificateError ? kCertificateError
                                                              : kNetworkError,
                    "wget: " + response.message);
    if (response.status >= 400)
      return report(response.status == 401 ? kUnauthorized : kServerError,
                    response.url.text() + ":\nERROR " + std::to_string(response.status) + ": " + response.reason + '.');
    return report(0, request_.wantsBody ? "‘" + body.path() + "’ saved [" + std::to_string(response.size) + ']'
                                        : "Remote file exists.");
  }

  const plugin::Context &context_;
  bool keepsFiles_;
  Request request_;
  std::optional<Destination> document_;
};

int runWget(const plugin::Context &context) {
  const std::vector<std::string> urls = context.operands();
  if (urls.empty())
    throw plugin::Exit{1, "wget: missing URL\nUsage: wget [OPTION]... [URL]...\n\nTry `wget --help' for more options."};
  Wget wget(context);
  int status = 0;
  for (const std::string &url : urls)
    if (const int each = wget.fetch(url); each && (!status || each < status))
      status = each;
  return status;
}

} // namespace

constexpr plugin::CommandSpec kWget{"wget", "[OPTION]... URL...",
                                    "Download files over HTTP, where the sandbox's network policy allows it.", kOptions,
                                    runWget};

} // namespace vshvm::network
