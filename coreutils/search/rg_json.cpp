// The messages of `rg --json`.
#include "coreutils/search/rg_printer.h"
#include "text/base64.h"
#include "text/json.h"

namespace vshvm::rg {
namespace {

String asData(std::string_view bytes) {
  const bool isText = isValidUtf8(bytes);
  String encoded(isText ? kJsonEscapeGrowth * bytes.size() : base64Size(bytes.size()), '\0');
  encoded.resize((isText ? escapeJson(encoded.data(), bytes) : encodeBase64(encoded.data(), bytes)) - encoded.data());
  return concat(isText ? R"({"text":")" : R"({"bytes":")", encoded, "\"}");
}

// The summary has its keys in alphabetical order, and the other messages do not.
String asDuration(Nanoseconds duration, bool inSummary) {
  const String seconds = concat("\"secs\":", duration / kSecond),
               human = concat(R"("human":")", inSeconds(duration), "s\"");
  return concat('{', inSummary ? human : seconds, ",\"nanos\":", duration % kSecond, ',', inSummary ? seconds : human,
                '}');
}

} // namespace

void Printer::beginJson(std::string_view type) {
  append(out_, R"({"type":")", type, R"(","data":{"path":)", asData(path_));
}

void Printer::printJsonLine(const FoundLine &line) {
  if (!std::exchange(hasPrintedForFile_, true)) {
    beginJson("begin");
    out_ += "}}\n";
  }
  const std::string_view text(line.text.data(), line.text.size() + line.isTerminated);
  beginJson(line.isSelected ? "match" : "context");
  append(out_, ",\"lines\":", asData(text),
         ",\"line_number\":", options_.numbersLines == true ? concat(line.number) : "null",
         ",\"absolute_offset\":", line.offset, ",\"submatches\":[");
  for (const Span &match : matches_) {
    append(out_, &match == matches_.data() ? "" : ",", "{\"match\":", asData(match.in(text)),
           ",\"start\":", match.start, ",\"end\":", match.end, '}');
    proc_.work(64);
  }
  out_ += "]}}\n";
  flush();
}

void Printer::printJsonEnd() {
  beginJson("end");
  append(out_, ",\"binary_offset\":", binaryOffset_ ? concat(*binaryOffset_) : "null", R"(,"stats":{"elapsed":)",
         asDuration(file_.elapsed, false), ",\"searches\":", file_.searches,
         ",\"searches_with_match\":", file_.searchesWithMatch, ",\"bytes_searched\":", file_.bytesSearched,
         ",\"bytes_printed\":", file_.bytesPrinted, ",\"matched_lines\":", file_.matchedLines,
         ",\"matches\":", file_.matches, "}}}\n");
}

void Printer::printJsonSummary(Nanoseconds elapsed) {
  append(out_, R"({"data":{"elapsed_total":)", asDuration(elapsed, true), R"(,"stats":{"bytes_printed":)",
         all_.bytesPrinted, ",\"bytes_searched\":", all_.bytesSearched, ",\"elapsed\":", asDuration(all_.elapsed, true),
         ",\"matched_lines\":", all_.matchedLines, ",\"matches\":", all_.matches, ",\"searches\":", all_.searches,
         ",\"searches_with_match\":", all_.searchesWithMatch, "}},\"type\":\"summary\"}\n");
}

} // namespace vshvm::rg
