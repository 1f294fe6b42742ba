// Requests and answers.
#include "servers/http.h"

#include "text/strings.h"

#include <algorithm>
#include <boost/beast/http/status.hpp>
#include <charconv>
#include <ctime>
#include <utility>

namespace vshvm::servers {
namespace {

std::string percentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && hexValue(text[i + 1]) >= 0 && hexValue(text[i + 2]) >= 0) {
      decoded += static_cast<char>(hexValue(text[i + 1]) * 16 + hexValue(text[i + 2]));
      i += 2;
    } else {
      decoded += text[i];
    }
  }
  return decoded;
}

std::string_view takeUpTo(std::string_view &text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::optional<std::string> findParameter(std::string_view query, std::string_view name) {
  while (!query.empty())
    if (std::string_view pair = takeUpTo(query, '&'); takeUpTo(pair, '=') == name)
      return percentDecoded(pair);
  return std::nullopt;
}

// Each thread formats it at most once a second.
std::string_view currentDate() {
  thread_local time_t formatted = 0;
  thread_local char text[32];
  if (const time_t now = time(nullptr); std::exchange(formatted, now) != now) {
    tm fields{};
    std::strftime(text, sizeof text, "%a, %d %b %Y %T GMT", gmtime_r(&now, &fields));
  }
  return text;
}

} // namespace

std::optional<std::string_view> Request::header(std::string_view name) const {
  const auto isSameLetter = [](char a, char b) { return toLower(a) == toLower(b); };
  for (const auto &[given, value] : headers)
    if (std::equal(given.begin(), given.end(), name.begin(), name.end(), isSameLetter))
      return value;
  return std::nullopt;
}

std::optional<std::string> Request::parameter(std::string_view name) const { return findParameter(query, name); }

std::optional<std::string> Request::pathParameter(std::string_view name) const {
  std::string spaced = query;
  std::ranges::replace(spaced, '+', ' ');
  return findParameter(spaced, name);
}

std::vector<std::string> Request::segments() const {
  std::vector<std::string> all;
  for (std::string_view rest = std::string_view(path).substr(path.starts_with('/')); !rest.empty();)
    all.push_back(percentDecoded(takeUpTo(rest, '/')));
  return all;
}

std::string Exchange::head(int status, std::string_view contentType, std::optional<size_t> length) {
  namespace http = boost::beast::http;
  status_ = status;
  keepsAlive_ = keepsAlive_ && !connection.isDraining() && (length || isChunked_);
  const auto reason = http::obsolete_reason(http::int_to_status(status));
  std::string text;
  text.reserve(256);
  text.append("HTTP/1.1 ").append(std::to_string(status)).append(" ").append(reason.data(), reason.size());
  const auto add = [&](std::string_view name, std::string_view value) {
    if (value.find_first_of("\r\n") != kNotFound)
      throw std::invalid_argument("a header cannot hold a line break");
    text.append("\r\n").append(name).append(": ").append(value);
  };
  add("Date", currentDate());
  if (!contentType.empty())
    add("Content-Type", contentType);
  if (length && status != 204)
    add("Content-Length", std::to_string(*length));
  if (!length && isChunked_)
    add("Transfer-Encoding", "chunked");
  if (!keepsAlive_ || !isChunked_)
    add("Connection", keepsAlive_ ? "keep-alive" : "close");
  for (const auto &[name, value] : replyHeaders)
    add(name, value);
  return text.append("\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\r\n");
}

void Exchange::reply(int status, std::string_view contentType, std::string_view body) {
  const std::string text = head(status, contentType, body.size());
  progress_ = Progress::Answered;
  connection.write(text, isHead_ ? "" : body);
}

void Exchange::beginStream(std::string_view contentType) {
  const std::string text = head(200, contentType, std::nullopt);
  progress_ = isHead_ ? Progress::Answered : Progress::Streaming;
  connection.write(text);
}

bool Exchange::send(std::string_view bytes) {
  if (progress_ != Progress::Streaming)
    return false;
  if (!isChunked_ || bytes.empty())
    return connection.write(bytes);
  char digits[16];
  std::string chunk(digits, std::to_chars(digits, std::end(digits), bytes.size(), 16).ptr);
  return connection.write(chunk.append("\r\n").append(bytes).append("\r\n"));
}

std::string Exchange::takeOver() {
  progress_ = Progress::Answered;
  status_ = 101;
  keepsAlive_ = false;
  return std::move(*unread_);
}

} // namespace vshvm::servers
