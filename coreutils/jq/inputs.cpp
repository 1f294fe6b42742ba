#include "coreutils/jq/inputs.h"

#include "text/scan.h"
#include "vm/kernel/process.h"

namespace vshvm::jq {
namespace {

// jq reads a line at a time, or this much of a longer one.
constexpr size_t kLineBuffer = 4096;

// It never ends early in a line, so that the line numbers in messages do not depend on how the input arrives.
Chunk readPiece(Reader &reader) {
  Chunk piece = reader.next();
  const size_t lastLine = findLastByte(piece.view(), '\n') + 1;
  if (lastLine == piece.size() || piece.size() - lastLine >= kLineBuffer)
    return piece;
  if (lastLine > 0) {
    reader.unread(piece.slice(lastLine));
    return piece.slice(0, lastLine);
  }
  while (piece.size() < kLineBuffer && !piece.view().ends_with('\n') && !reader.atEnd()) {
    std::string_view more = reader.peek().substr(0, kLineBuffer);
    more = more.substr(0, std::min(more.find('\n'), more.size()) + 1);
    piece.append(more);
    reader.consume(more.size());
  }
  return piece;
}

} // namespace

void FileInputs::open(Args paths, InputFormat format) {
  static constexpr std::string_view kStandardInput[] = {"-"};
  paths_ = paths.empty() ? kStandardInput : paths;
  format_ = format;
  parser_ = JsonParser(format.json);
}

bool FileInputs::nextInput(Value &input) {
  if (format_.slurp)
    return !std::exchange(hasSlurped_, true) && slurp(input);
  return format_.raw ? nextLine(input) : nextText(input);
}

// jq reads a line at a time, so it has already counted the end of the line that a text ends in.
size_t FileInputs::inputLineNumber() const {
  if (format_.raw)
    return linesRead_;
  return parser_.linesPassed() - linesBeforeFile_ + contains(parser_.unread().substr(0, kLineBuffer), '\n');
}

bool FileInputs::nextText(Value &text) {
  while (!parser_.next(text)) {
    if (hasEnded_)
      return false;
    hasEnded_ = !readMore();
    parser_.feed(chunk_.view());
    if (hasEnded_)
      parser_.finish();
  }
  return true;
}

bool FileInputs::nextLine(Value &line) {
  String start;
  for (; chunk_ || readMore(); start += std::exchange(chunk_, {}).view()) {
    if (const size_t end = chunk_.view().find('\n'); end != kNotFound) {
      const std::string_view rest = chunk_.view().substr(0, end);
      line = Value::fromBytes(start.empty() ? rest : start += rest);
      chunk_.removePrefix(end + 1);
      ++linesRead_;
      return true;
    }
  }
  line = Value::fromBytes(start);
  return !start.empty();
}

bool FileInputs::slurp(Value &all) {
  if (format_.raw) {
    String text;
    for (; readMore(); linesRead_ += countByte(chunk_.view(), '\n'))
      text += chunk_.view();
    all = Value::fromBytes(text);
    return true;
  }
  all = Value::array();
  for (Value text; nextText(text);) {
    if (!text.isError()) {
      all.push(text.take());
    } else if (!format_.json.sequence) {
      all = text;
      break;
    }
  }
  return true;
}

bool FileInputs::readMore() {
  while (!reader_ || !(chunk_ = readPiece(*reader_))) {
    if (reader_ && reader_->error()) {
      writeError(concat("jq: error: ", reader_->error().message(), '\n'));
      hasFailed_ = true;
    }
    reader_.reset();
    if (paths_.empty())
      return false;
    const std::string_view path = paths_.front();
    paths_ = paths_.subspan(1);
    name_ = path == "-" ? "<stdin>" : path;
    linesRead_ = 0;
    linesBeforeFile_ = parser_.linesPassed();
    if (Result<Reader> opened = proc.openInput(path)) {
      reader_ = std::move(*opened);
    } else {
      writeError(concat("jq: error: Could not open file ", path, ": ", opened.error().message(), '\n'));
      hasFailed_ = true;
    }
  }
  return true;
}

} // namespace vshvm::jq
