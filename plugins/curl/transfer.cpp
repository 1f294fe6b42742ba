#include "plugins/curl/transfer.h"

#include "plugins/curl/addresses.h"
#include "plugins/curl/permit.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include <netdb.h>

namespace vshvm::network {
namespace {

constexpr int kPollMilliseconds = 20;
constexpr size_t kLongestHead = size_t{300} << 10;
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
  Exchange(const plugin::Context &context, const Request &request)
      : context_(context), request_(request),
        permit_(context.invocation().network_policies, request.method, request.url) {}

  int run() {
    if (check()) {
      context_.writeError("allowed\n");
      configure();
      finish(perform());
    } else {
      context_.writeError("forbidden\n");
    }
    if (error_)
      context_.writeError(message_ + '\n');
    return error_;
  }

private:
  bool fail(CURLcode code, std::string message) {
    error_ = code;
    message_ = std::move(message);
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
    set(CURLOPT_TIMEOUT_MS, request_.timeout);
    set(CURLOPT_CONNECTTIMEOUT_MS, request_.connectTimeout);
    if (request_.decompresses)
      set(CURLOPT_ACCEPT_ENCODING, "");
    if (request_.usesHttp10)
      set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_0});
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
    head_ += line;
    if (line != "\r\n" && line != "\n")
      return true;
    hasHead_ = info<long>(CURLINFO_RESPONSE_CODE) >= 200;
    if (hasHead_) {
      reportConnection();
      context_.write(head_);
    }
    head_.clear();
    return true;
  }

  void reportConnection() {
    const char *address = info<const char *>(CURLINFO_PRIMARY_IP);
    context_.writeError("address " + std::string(address && triedAddress_ ? address : "") + "\nlooked-up " +
                        std::to_string(info<curl_off_t>(CURLINFO_NAMELOOKUP_TIME_T)) + "\nconnected " +
                        std::to_string(info<curl_off_t>(CURLINFO_CONNECT_TIME_T)) + '\n');
  }

  bool takeBody(std::string_view bytes) {
    if (bytes.size() > permit_.maxResponse - bodyBytes_)
      return fail(CURLE_FILESIZE_EXCEEDED, "the response is larger than the " + std::to_string(permit_.maxResponse) +
                                               " bytes that the sandbox's network policy allows");
    bodyBytes_ += bytes.size();
    context_.write(bytes);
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
    if (!hasHead_)
      reportConnection();
    if (code == CURLE_OK || error_)
      return;
    if (refusedAddress_ && !triedAddress_)
      fail(CURLE_COULDNT_CONNECT, request_.url.host +
                                      " leads to a private address, which the sandbox's network policy does not allow"
                                      " unless private_hosts names it");
    else
      fail(code, *errorText_ ? errorText_ : curl_easy_strerror(code));
  }

  const plugin::Context &context_;
  const Request &request_;
  const Permit permit_;
  CURLcode error_ = CURLE_OK;
  std::string message_, head_;
  char errorText_[CURL_ERROR_SIZE] = "";
  uint64_t headBytes_ = 0, bodyBytes_ = 0;
  bool hasHead_ = false, refusedAddress_ = false, triedAddress_ = false;
  std::exception_ptr thrown_;
  List headers_, addresses_;
  Owned<CURLM, curl_multi_cleanup> multi_{curl_multi_init()};
  Owned<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
};

} // namespace

int transfer(const plugin::Context &context, const Request &request) { return Exchange(context, request).run(); }

} // namespace vshvm::network
