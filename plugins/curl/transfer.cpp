#include "plugins/curl/transfer.h"

#include "plugins/curl/addresses.h"
#include "plugins/curl/permit.h"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <netdb.h>

namespace vshvm::network {
namespace {

constexpr int kPollMilliseconds = 20;
constexpr size_t kLongestHead = size_t{300} << 10;
constexpr long kMostRedirects = 100;
// With these a script could reach another site, path or method than the one that was checked.
constexpr std::string_view kReservedHeaders[] = {
    "host",          "content-length",    "transfer-encoding", "upgrade",       "x-http-method-override",
    "x-http-method", "x-method-override", "x-original-url",    "x-rewrite-url", "x-forwarded-host"};

template <class T, auto kFree> using Owned = std::unique_ptr<T, decltype([](T *object) { kFree(object); })>;
using List = Owned<curl_slist, curl_slist_free_all>;

std::string nameOf(std::string_view header) { return lowerCased(header.substr(0, header.find_first_of(":;"))); }

bool isToken(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return c > ' ' && c < 127 && std::string_view("\"(),/:;<=>?@[\\]{}").find(c) == std::string_view::npos;
  });
}

void add(List &list, const std::string &item) {
  curl_slist *longer = curl_slist_append(list.get(), item.c_str());
  if (!longer)
    throw std::bad_alloc();
  if (!list)
    list.reset(longer);
}

// One request and its response.
class Exchange {
public:
  Exchange(const plugin::Context &context, const Request &request, const Receiver &receiver)
      : context_(context), request_(request), receiver_(receiver),
        permit_(context.invocation().network_policies, request.method, request.url) {
    response_.url = request.url;
  }

  Response run() {
    if (check()) {
      if (receiver_.onRequest)
        receiver_.onRequest(request_);
      configure();
      finish(perform());
    }
    return std::move(response_);
  }

private:
  bool fail(CURLcode code, std::string message) {
    response_.error = code;
    response_.message = std::move(message);
    return false;
  }

  bool check() {
    if (request_.url.scheme != "http" && request_.url.scheme != "https")
      return fail(CURLE_UNSUPPORTED_PROTOCOL,
                  "Protocol \"" + request_.url.scheme + "\" not supported or disabled in libcurl");
    if (!permit_.refusal.empty())
      return fail(CURLE_COULDNT_CONNECT, permit_.refusal);
    if (!request_.verifies && !permit_.credentials.empty())
      return fail(CURLE_COULDNT_CONNECT, "the sandbox's network policy requires this site's certificate to be checked");
    for (const std::string &header : request_.headers) {
      if (header.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos || !isToken(nameOf(header)))
        return fail(CURLE_BAD_FUNCTION_ARGUMENT, "a header must be one line that starts with a name");
      std::string name = nameOf(header);
      std::replace(name.begin(), name.end(), '_', '-'); // Some servers do not tell them apart.
      if (std::find(std::begin(kReservedHeaders), std::end(kReservedHeaders), name) != std::end(kReservedHeaders))
        return fail(CURLE_BAD_FUNCTION_ARGUMENT, "the header '" + name + "' cannot be set in this sandbox");
    }
    return true;
  }

  void set(CURLoption option, auto value) {
    if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value))
      throw plugin::Exit{code, std::string("libcurl: ") + curl_easy_strerror(code)};
  }

  void configure() {
    if (!easy_ || !multi_)
      throw std::bad_alloc();
    set(CURLOPT_URL, request_.url.text().c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PROXY, ""); // Not even the host's: the address that is checked must be the server's own.
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, errorText_);
    set(CURLOPT_OPENSOCKETFUNCTION, openSocket);
    set(CURLOPT_OPENSOCKETDATA, this);
    set(CURLOPT_HEADERFUNCTION, receive<&Exchange::takeHeadLine>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, receive<&Exchange::takeBody>);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_SSL_VERIFYPEER, long{request_.verifies});
    set(CURLOPT_SSL_VERIFYHOST, request_.verifies ? 2L : 0L);
    set(CURLOPT_TIMEOUT_MS, millisecondsOf(request_.timeout));
    set(CURLOPT_CONNECTTIMEOUT_MS, millisecondsOf(request_.connectTimeout));
    if (request_.decompresses)
      set(CURLOPT_ACCEPT_ENCODING, "");
    if (const std::optional<std::string> &user =
            request_.userAndPassword ? request_.userAndPassword : request_.url.userAndPassword)
      set(CURLOPT_USERPWD, user->c_str());
    if (permit_.address) {
      add(addresses_, request_.url.host + ':' + request_.url.port + ':' + *permit_.address);
      set(CURLOPT_RESOLVE, addresses_.get());
    }
    configureHeaders();
    configureBody();
  }

  void configureHeaders() {
    for (const std::string &header : request_.headers)
      if (std::none_of(permit_.credentials.begin(), permit_.credentials.end(),
                       [&](const std::string &credential) { return nameOf(credential) == nameOf(header); }))
        add(headers_, header);
    for (const std::string &credential : permit_.credentials)
      add(headers_, credential);
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void configureBody() {
    set(CURLOPT_NOBODY, long{!request_.wantsBody || request_.method == "HEAD"});
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.body) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body->size()));
      set(CURLOPT_POSTFIELDS, request_.body->data());
    }
    if (request_.form.empty())
      return;
    form_.reset(curl_mime_init(easy_.get()));
    for (const FormPart &each : request_.form) {
      curl_mimepart *part = curl_mime_addpart(form_.get());
      if (curl_mime_name(part, each.name.c_str()) || curl_mime_data(part, each.content.data(), each.content.size()) ||
          (each.fileName && curl_mime_filename(part, each.fileName->c_str())) ||
          (each.type && curl_mime_type(part, each.type->c_str())))
        throw std::bad_alloc();
    }
    set(CURLOPT_MIMEPOST, form_.get());
  }

  static long millisecondsOf(double seconds) {
    return seconds > 0 ? static_cast<long>(std::clamp(seconds * 1000, 1.0, 2e9)) : 0;
  }

  static curl_socket_t openSocket(void *data, curlsocktype, curl_sockaddr *target) {
    Exchange &self = *static_cast<Exchange *>(data);
    char address[NI_MAXHOST] = "";
    getnameinfo(&target->addr, target->addrlen, address, sizeof address, nullptr, 0, NI_NUMERICHOST);
    if (!self.permit_.allowsAddress(address)) {
      self.refusedAddress_ = true;
      return CURL_SOCKET_BAD;
    }
    self.triedAddress_ = true;
    return socket(target->family, target->socktype | SOCK_CLOEXEC, target->protocol);
  }

  // An exception may not pass through libcurl.
  template <auto kTake> static size_t receive(char *bytes, size_t, size_t size, void *data) {
    Exchange &self = *static_cast<Exchange *>(data);
    try {
      return (self.*kTake)({bytes, size}) ? size : size + 1;
    } catch (...) {
      self.thrown_ = std::current_exception();
      return size + 1;
    }
  }

  template <class T> T info(CURLINFO what) {
    T value{};
    curl_easy_getinfo(easy_.get(), what, &value);
    return value;
  }

  bool takeHeadLine(std::string_view line) {
    if ((headBytes_ += line.size()) > kLongestHead)
      return fail(CURLE_RECV_ERROR, "Too large response headers");
    if (hasHead_) // A trailer.
      return true;
    response_.head += line;
    if (line != "\r\n" && line != "\n")
      return true;
    response_.status = info<long>(CURLINFO_RESPONSE_CODE);
    if (response_.status < 200)
      return response_.head.clear(), true;
    hasHead_ = true;
    const std::string first = response_.head.substr(0, response_.head.find_first_of("\r\n"));
    const size_t space = std::min(first.find(' '), first.size());
    response_.version = first.substr(0, space).substr(std::min<size_t>(space, 5));
    response_.reason = first.substr(std::min(space + 5, first.size()));
    response_.contentType = response_.header("content-type");
    if (const std::string location = response_.header("location"); response_.status / 100 == 3 && !location.empty())
      response_.location = Url::parse(location, &request_.url);
    const bool isLast = !response_.location || !request_.mostRedirects;
    isDone_ = !receiver_.onHead(response_, isLast) || !isLast;
    return !isDone_;
  }

  bool takeBody(std::string_view bytes) {
    if (bytes.size() > permit_.maxResponse - response_.size)
      return fail(CURLE_FILESIZE_EXCEEDED, "the response is larger than the " + std::to_string(permit_.maxResponse) +
                                               " bytes that the sandbox's network policy allows");
    response_.size += bytes.size();
    receiver_.onBody(bytes);
    return true;
  }

  CURLcode perform() {
    curl_multi_add_handle(multi_.get(), easy_.get());
    int running = 0;
    while (curl_multi_perform(multi_.get(), &running) == CURLM_OK && running && !context_.hasEnded())
      curl_multi_poll(multi_.get(), nullptr, 0, kPollMilliseconds, nullptr);
    const CURLMsg *ending = curl_multi_info_read(multi_.get(), &running);
    const CURLcode code = ending ? ending->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi_.get(), easy_.get());
    if (thrown_)
      std::rethrow_exception(thrown_);
    return code;
  }

  void finish(CURLcode code) {
    const char *address = info<const char *>(CURLINFO_PRIMARY_IP);
    response_.address = address && triedAddress_ ? address : "";
    response_.seconds = info<double>(CURLINFO_TOTAL_TIME);
    response_.secondsToLookUp = info<double>(CURLINFO_NAMELOOKUP_TIME);
    response_.secondsToConnect = info<double>(CURLINFO_CONNECT_TIME);
    response_.secondsToFirstByte = info<double>(CURLINFO_STARTTRANSFER_TIME);
    if (code == CURLE_OK || isDone_ || response_.error)
      return;
    if (refusedAddress_ && !triedAddress_)
      fail(CURLE_COULDNT_CONNECT,
           request_.url.host + " leads to a private address, which the sandbox's network policy does not allow");
    else
      fail(code, *errorText_ ? errorText_ : curl_easy_strerror(code));
  }

  const plugin::Context &context_;
  const Request &request_;
  const Receiver &receiver_;
  const Permit permit_;
  Response response_;
  char errorText_[CURL_ERROR_SIZE] = "";
  size_t headBytes_ = 0;
  bool hasHead_ = false, isDone_ = false, refusedAddress_ = false, triedAddress_ = false;
  std::exception_ptr thrown_;
  List headers_, addresses_;
  Owned<curl_mime, curl_mime_free> form_;
  Owned<CURLM, curl_multi_cleanup> multi_{curl_multi_init()};
  Owned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
};

void follow(Request &request, const Response &response) {
  if (!response.location->hasOriginOf(request.url)) {
    request.userAndPassword.reset();
    std::erase_if(request.headers, [](const std::string &header) {
      return nameOf(header) == "authorization" || nameOf(header) == "cookie";
    });
  }
  if ((response.status == 303 && request.method != "HEAD") || (response.status <= 302 && request.method == "POST")) {
    request.method = request.keepsMethod ? request.method : "GET";
    request.body.reset();
    request.form.clear();
  }
  request.url = *response.location;
  if (request.timeout > 0)
    request.timeout = std::max(request.timeout - response.seconds, 1e-3);
}

} // namespace

std::string Response::header(std::string_view name) const {
  for (size_t start = head.find('\n'); start != std::string::npos; start = head.find('\n', start)) {
    ++start;
    std::string_view line = std::string_view(head).substr(start, head.find_first_of("\r\n", start) - start);
    if (line.size() > name.size() && nameOf(line) == lowerCased(name)) {
      line.remove_prefix(std::min(line.find_first_not_of(" \t", name.size() + 1), line.size()));
      return std::string(line.substr(0, line.find_last_not_of(" \t") + 1));
    }
  }
  return {};
}

Response transfer(const plugin::Context &context, Request request, const Receiver &receiver) {
  double seconds = 0;
  for (long redirects = 0;; ++redirects) {
    Response response = Exchange(context, request, receiver).run();
    const bool goesOn = !response.error && response.location && request.mostRedirects;
    const long most = request.mostRedirects >= 0 ? std::min(*request.mostRedirects, kMostRedirects) : kMostRedirects;
    if (goesOn && redirects < most) {
      follow(request, response);
      seconds += response.seconds;
      continue;
    }
    if (goesOn) {
      response.error = CURLE_TOO_MANY_REDIRECTS;
      response.message = "Maximum (" + std::to_string(most) + ") redirects followed";
    }
    response.redirects = redirects;
    response.seconds += seconds;
    return response;
  }
}

double numberOption(const plugin::Context &context, const char *command, const char *name, double fallback) {
  const char *given = context.option(name);
  const std::string_view text = given ? given : "";
  double number = fallback;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (given && (error != std::errc() || end != text.end() || !(std::abs(number) < 2e9)))
    throw plugin::Exit{2, std::string(command) + ": option --" + name + ": expected a proper numerical parameter"};
  return number;
}

} // namespace vshvm::network
