#include "plugins/curl/commands.h"

#include <algorithm>
#include <utility>

namespace vshvm::network {
namespace {

constexpr int kUsage = 2, kCannotRead = 26;

std::string baseName(const std::string &path) { return path.substr(path.rfind('/') + 1); }

void addToQuery(Url &url, const std::string &more) { url.query = url.query ? *url.query + '&' + more : more; }

} // namespace

std::string CurlRequests::contentOf(const std::string &path) const {
  try {
    return path == "-" ? context_.readAll() : context_.readFile(path);
  } catch (const plugin::FileFailure &) {
    throw plugin::Exit{kCannotRead, "curl: Failed to open " + path};
  }
}

void CurlRequests::addData(const std::string &data, std::string_view separator) {
  common_.body = common_.body ? *common_.body + std::string(separator) + data : data;
}

// content, =content, name=content, @file or name@file.
void CurlRequests::addEncodedData(const std::string &argument) {
  const size_t mark = argument.find('=') != std::string::npos ? argument.find('=') : argument.find('@');
  const std::string name = mark == std::string::npos ? "" : argument.substr(0, mark), rest = argument.substr(mark + 1);
  std::string encoded = percentEncoded(mark != std::string::npos && argument[mark] == '@' ? contentOf(rest) : rest);
  std::string spaced;
  for (size_t i = 0; i < encoded.size(); ++i)
    spaced += encoded.compare(i, 3, "%20") == 0 ? (i += 2, '+') : encoded[i];
  addData(name.empty() ? spaced : name + '=' + spaced);
}

// name=content, name=@file or name=<file, each with an optional ;type= and ;filename=.
void CurlRequests::addFormPart(const std::string &argument, bool isLiteral) {
  const size_t equals = argument.find('=');
  if (equals == std::string::npos || argument.substr(0, equals).find_first_of("\r\n") != std::string::npos)
    throw plugin::Exit{kUsage, "curl: option -F: is badly used here"};
  FormPart part{argument.substr(0, equals), argument.substr(equals + 1)};
  for (size_t at = 0; !isLiteral && (at = part.content.rfind(';')) != std::string::npos; part.content.resize(at)) {
    const std::string attribute = part.content.substr(at + 1), value = attribute.substr(attribute.find('=') + 1);
    if (!attribute.starts_with("type=") && !attribute.starts_with("filename="))
      break;
    (attribute.starts_with("type=") ? part.type : part.fileName) = value;
  }
  if (!isLiteral && (part.content.starts_with('@') || part.content.starts_with('<'))) {
    if (part.content[0] == '@' && !part.fileName)
      part.fileName = baseName(part.content.substr(1));
    part.content = contentOf(part.content.substr(1));
  }
  common_.form.push_back(std::move(part));
}

void CurlRequests::addHeaders(const std::string &argument) {
  if (!argument.starts_with('@'))
    return common_.headers.push_back(argument);
  const std::string lines = contentOf(argument.substr(1));
  for (size_t start = 0, end = 0; (start = lines.find_first_not_of("\r\n", end)) != std::string::npos;) {
    end = lines.find_first_of("\r\n", start);
    common_.headers.push_back(lines.substr(start, end - start));
  }
}

void CurlRequests::addDefaultHeader(const std::string &name, const std::string &value) {
  const auto isNamed = [&](const std::string &header) {
    return lowerCased(header.substr(0, header.find_first_of(":;"))) == lowerCased(name);
  };
  if (std::none_of(common_.headers.begin(), common_.headers.end(), isNamed))
    common_.headers.push_back(value.empty() ? name + ':' : name + ": " + value);
}

// The options that may be repeated, whose order matters.
void CurlRequests::apply(std::string_view name, const std::string &value) {
  if (name == "header") {
    addHeaders(value);
  } else if (name == "data" || name == "data-ascii") {
    std::string data = value.starts_with('@') ? contentOf(value.substr(1)) : value;
    if (value.starts_with('@'))
      std::erase_if(data, [](char c) { return c == '\r' || c == '\n'; });
    addData(data);
  } else if (name == "data-binary" || name == "json") {
    addData(value.starts_with('@') ? contentOf(value.substr(1)) : value, name == "json" ? "" : "&");
  } else if (name == "data-raw") {
    addData(value);
  } else if (name == "data-urlencode") {
    addEncodedData(value);
  } else if (name == "form" || name == "form-string") {
    addFormPart(value, name == "form-string");
  }
}

CurlRequests::CurlRequests(const plugin::Context &context) : context_(context) {
  for (const vshvm_pair *option = context.invocation().options; option->name; ++option)
    apply(option->name, option->value);
  if (context.option("get"))
    query_ = std::exchange(common_.body, std::nullopt);
  const char *upload = context.option("upload-file");
  common_.wantsBody = !context.option("head");
  if (common_.body.has_value() + !common_.form.empty() + (upload != nullptr) + !common_.wantsBody > 1)
    throw plugin::Exit{kUsage, "Warning: You can only select one HTTP request method!"};
  common_.method = !common_.wantsBody                      ? "HEAD"
                   : upload                                ? "PUT"
                   : common_.body || !common_.form.empty() ? "POST"
                                                           : "GET";
  if (upload) {
    common_.body = contentOf(upload);
    uploadName_ = baseName(upload);
    addDefaultHeader("Content-Type", "");
  }
  if (const char *method = context.option("request")) {
    common_.method = method;
    common_.keepsMethod = true;
  }
  if (context.option("json")) {
    addDefaultHeader("Content-Type", "application/json");
    addDefaultHeader("Accept", "application/json");
  }
  const char *agent = context.option("user-agent");
  addDefaultHeader("User-Agent", agent ? agent : "curl/7.88.1");
  if (const char *referrer = context.option("referer"))
    addDefaultHeader("Referer", referrer);
  if (const char *range = context.option("range"))
    addDefaultHeader("Range", std::string("bytes=") + range);
  if (const char *token = context.option("oauth2-bearer"))
    addDefaultHeader("Authorization", std::string("Bearer ") + token);
  if (const char *cookies = context.option("cookie")) {
    if (std::string_view(cookies).find('=') == std::string_view::npos)
      throw plugin::Exit{kUsage, "curl: option -b: files of cookies are not supported; give NAME=VALUE"};
    addDefaultHeader("Cookie", cookies);
  }
  if (const char *user = context.option("user"))
    common_.userAndPassword = user;
  common_.decompresses = context.option("compressed");
  common_.verifies = !context.option("insecure");
  common_.timeout = numberOption(context, "curl", "max-time", 0);
  common_.connectTimeout = numberOption(context, "curl", "connect-timeout", 0);
  if (context.option("location"))
    common_.mostRedirects = static_cast<long>(numberOption(context, "curl", "max-redirs", 50));
}

Request CurlRequests::requestFor(Url url) const {
  Request request = common_;
  if (query_)
    addToQuery(url, *query_);
  if (uploadName_ && *uploadName_ != "-" && url.path.ends_with('/'))
    url.path += percentEncoded(*uploadName_);
  // What is checked is what is sent, so the additions are parsed like the rest.
  const std::optional<Url> whole = url.scheme.starts_with("http") ? Url::parse(url.text()) : url;
  if (!whole)
    throw plugin::Exit{3, "curl: (3) URL using bad/illegal format or missing URL"};
  request.url = *whole;
  request.url.userAndPassword = url.userAndPassword;
  return request;
}

} // namespace vshvm::network
