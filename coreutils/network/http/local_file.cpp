// curl's file:// URLs, which name files of the sandbox.
#include "coreutils/network/http/exchange.h"
#include "coreutils/network/http/fields.h"
#include "text/prefix.h"

namespace vshvm::http {
namespace {

struct ByteRange {
  uint64_t first = 0, count = UINT64_MAX;
};

// FIRST-LAST, FIRST- or -COUNT.
std::optional<ByteRange> rangeOf(const Request &request, uint64_t size) {
  std::string_view text = request.headers.valueOf("Range");
  if (!takePrefix(text, "bytes="))
    return ByteRange();
  const size_t dash = text.find('-');
  const int64_t first = parseInteger(text.substr(0, dash)).value_or(-1);
  const int64_t last = dash == kNotFound ? -1 : parseInteger(text.substr(dash + 1)).value_or(-1);
  if (first < 0 && last >= 0)
    return ByteRange{size - std::min<uint64_t>(size, last)};
  if (first < 0 || static_cast<uint64_t>(first) > size || (last >= 0 && last < first))
    return std::nullopt;
  return ByteRange{static_cast<uint64_t>(first), last < 0 ? UINT64_MAX : static_cast<uint64_t>(last - first) + 1};
}

void upload(Exchange &exchange, std::string_view path) {
  const Result<Ref<OpenFile>> file = exchange.proc.open(path, kOpenReplace);
  const Chunk &bytes = *exchange.request.body;
  if (!file || (bytes && (*file)->writeChunk(exchange.proc, bytes)))
    exchange.response.fail(kCannotWrite, concat("Can't open ", path, " for writing"));
}

void copyRange(Exchange &exchange, Reader &input, ByteRange range) {
  while (range.count > 0) {
    Chunk bytes = input.next();
    if (bytes.empty())
      return;
    const auto skipped = static_cast<size_t>(std::min<uint64_t>(range.first, bytes.size()));
    range.first -= skipped;
    bytes.removePrefix(skipped);
    const auto taken = static_cast<size_t>(std::min<uint64_t>(range.count, bytes.size()));
    range.count -= taken;
    if (!exchange.takeBody(bytes.slice(0, taken)))
      return;
  }
}

} // namespace

void exchangeWithFile(Exchange &exchange) {
  const Request &request = exchange.request;
  Response &response = exchange.response;
  const String path = percentDecoded(request.url.path);
  if (contains(path, '\0')) {
    response.fail(kBadUrl, "URL using bad/illegal format or missing URL");
    return;
  }
  if (request.body && !request.isPost)
    return upload(exchange, path);
  Result<Reader> input = exchange.proc.openReader(path);
  if (!input) {
    response.fail(kCannotOpenFile, concat("Couldn't open file ", path));
    return;
  }
  const Stat file = input->file()->stat();
  const std::optional<ByteRange> range = rangeOf(request, file.size);
  if (!range) {
    response.fail(kBadResume, "failed to resume file:// transfer");
    return;
  }
  response.head = concat("Content-Length: ", file.size, "\r\nAccept-ranges: bytes\r\nLast-Modified: ",
                         formatDate(Instant::fromNanoseconds(file.modified)), request.wantsBody ? "\r\n\r\n" : "\r\n");
  if (exchange.receiver.onHead(response, true) && request.wantsBody)
    copyRange(exchange, *input, *range);
}

} // namespace vshvm::http
