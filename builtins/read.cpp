// `read`. It must leave whatever follows its line for the next reader, so it takes what is at hand and gives the rest
// back.
#include "base/pacer.h"
#include "builtins/arguments.h"
#include "builtins/unbuffered_input.h"
#include "text/utf8.h"
#include "vm/kernel/clock.h"
#include "vm/kernel/terminal.h"

namespace vshvm {
namespace {

constexpr int kTimedOut = 128 + kSigAlarm;

struct ReadRequest {
  OpenFile *file = nullptr;
  int descriptor = kStdin;
  char delimiter = '\n';
  bool isRaw = false;
  bool ignoresDelimiter = false;
  bool dropsRest = false; // It was offered, not typed, so the next reader must not get it.
  int64_t mostCharacters = INT64_MAX;
  Nanoseconds deadline = kForever;
};

// Takes one line and leaves the rest for the next reader.
class LineReader {
public:
  LineReader(Shell &shell, const ReadRequest &request) : shell_(shell), request_(request) {}

  // Returns the builtin's status.
  int read() {
    while (!isComplete()) {
      if (const std::optional<int> status = fetch())
        return *status;
      if (text_.empty() && takesQuickPaths() && takeWholeLine())
        return 0;
      size_t used = 0;
      bool isDone = false;
      for (Pacer pacer; used < chunk_.size() && !isDone; pacer.step()) {
        isDone = take(chunk_.data()[used]) || isComplete();
        ++used;
      }
      giveBack(used);
      shell_.proc.work(used);
      if (isDone)
        break;
    }
    return 0;
  }

  std::string_view line() const { return whole_.data() ? whole_ : std::string_view(text_); }
  bool isEscaped(size_t offset) const { return offset < escaped_.size() && escaped_[offset]; }
  bool hasEscapes() const { return !escaped_.empty(); }
  bool failed() const { return failed_; }

private:
  bool isComplete() const { return characters_ >= request_.mostCharacters && !isInsideCharacter(); }
  bool isInsideCharacter() const { return shell_.utf8 && incompleteSuffixLength(text_) > 0; }

  void giveBack(size_t used) {
    if (used < chunk_.size() && !request_.dropsRest)
      request_.file->unread(chunk_.slice(used));
  }

  // Gives a status if there is no more.
  std::optional<int> fetch() {
    Process &proc = shell_.proc;
    while (true) {
      Result<Chunk> chunk = Error(EINTR);
      {
        const Override interruptible(proc.signalsInterruptReads, true);
        if (request_.deadline != kForever && !proc.waitUntilReadable(*request_.file, request_.deadline))
          return kTimedOut;
        chunk = readAtHand(proc, *request_.file);
      }
      if (chunk.error().is(EINTR)) {
        shell_.traps.runPending();
        if (shell_.unwind == Unwind::None)
          continue;
        failed_ = true;
        return shell_.status;
      }
      failed_ = !chunk;
      if (failed_)
        shell_.warn("read error: ", request_.descriptor, ": ", chunk.error().message());
      chunk_ = std::move(*chunk);
      return chunk_ ? std::nullopt : std::optional(1);
    }
  }

  // Most lines can be used where they lie.
  bool takeWholeLine() {
    if (request_.mostCharacters != INT64_MAX || followsBackslash_)
      return false;
    const std::string_view line = chunk_.view().substr(0, chunk_.view().find(request_.delimiter));
    if (line.size() == chunk_.size() || findEitherByte(line, '\0', request_.isRaw ? '\0' : '\\') != kNotFound)
      return false;
    whole_ = line;
    giveBack(line.size() + 1);
    return true;
  }

  // True at the delimiter.
  bool take(char c) {
    const bool isQuoted = followsBackslash_;
    followsBackslash_ = !isQuoted && c == '\\' && !request_.isRaw;
    if (followsBackslash_)
      return false;
    if (!isQuoted && c == request_.delimiter && !request_.ignoresDelimiter)
      return true;
    if (c == '\0' || (isQuoted && c == '\n'))
      return false;
    if (isQuoted) {
      escaped_.resize(text_.size());
      escaped_.push_back(true);
    }
    if (!isContinuationByte(c) || !isInsideCharacter())
      ++characters_;
    text_ += c;
    return false;
  }

  Shell &shell_;
  const ReadRequest &request_;
  Chunk chunk_;
  std::string_view whole_;
  String text_;
  Vector<bool> escaped_;
  int64_t characters_ = 0;
  bool followsBackslash_ = false, failed_ = false;
};

class FieldReader {
public:
  FieldReader(const LineReader &reader, const Separators &separators)
      : reader_(reader), separators_(separators), line_(reader.line()), hasEscapes_(reader.hasEscapes()),
        position_(skipWhitespace(0)) {}

  bool atEnd() const { return position_ == line_.size(); }

  [[gnu::always_inline]] std::string_view next() {
    const size_t start = position_;
    size_t end = separators_.find(line_, start);
    while (isEscaped(end))
      end = separators_.find(line_, end + 1);
    size_t after = skipWhitespace(end);
    if (after < line_.size() && !isEscaped(after))
      after = skipWhitespace(after + separators_.lengthAt(line_, after));
    position_ = after;
    return {line_.data() + start, end - start};
  }

  // A single field loses the separator after it, and several lose only whitespace.
  std::string_view rest() {
    const size_t start = position_;
    const std::string_view field = next();
    if (atEnd())
      return field;
    size_t end = line_.size();
    while (isWhitespace(end - 1))
      --end;
    return line_.substr(start, end - start);
  }

private:
  bool isEscaped(size_t offset) const { return hasEscapes_ && reader_.isEscaped(offset); }
  bool isWhitespace(size_t offset) const { return separators_.isWhitespace(line_[offset]) && !isEscaped(offset); }
  size_t skipWhitespace(size_t offset) const {
    while (offset < line_.size() && isWhitespace(offset))
      ++offset;
    return offset;
  }

  const LineReader &reader_;
  const Separators &separators_;
  const std::string_view line_;
  const bool hasEscapes_;
  size_t position_;
};

std::optional<Nanoseconds> parseTimeout(std::string_view text) {
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  const std::optional<int64_t> seconds = whole.empty() ? 0 : parseInteger(whole);
  if (!seconds || whole.starts_with('-') || (!fraction.empty() && !isAllDigits(fraction)))
    return std::nullopt;
  return std::min<int64_t>(*seconds, INT32_MAX) * kSecond +
         parseInteger(concat(fraction, "000000000").substr(0, 9)).value_or(0);
}

Separators noSeparators() {
  Separators none;
  none.update(Value::emptyText(), true);
  return none;
}

bool assignFields(Shell &shell, const LineReader &reader, Words names, std::optional<std::string_view> array,
                  bool splits) {
  if (names.empty() && !array)
    return shell.variables.assign(slots::kReply, Value(reader.line()));
  // A copy, since one of the names may be IFS.
  const Separators separators = splits ? shell.variables.separators() : noSeparators();
  FieldReader fields(reader, separators);
  if (array) {
    if (!isName(*array))
      return shell.refuse('`', *array, "': not a valid identifier");
    const std::optional<Target> target = shell.variables.resolve({shell.slotOf(*array)});
    if (target && shell.variables.current(*target).is(kAssociative))
      return shell.refuse(*array, ": not an indexed array");
    Vector<Value> items;
    for (Pacer pacer; !fields.atEnd(); pacer.step())
      items.emplace_back(fields.next());
    return target && shell.variables.assignArray(shell.slotOf(*array), items);
  }
  for (Value &name : names)
    if (!shell.variables.assignNamed(name, Value(&name == &names.back() ? fields.rest() : fields.next())))
      return false;
  return true;
}

int runRead(Shell &shell, const Flags &flags, Words words) {
  ReadRequest request{
      .file = shell.proc.descriptor(kStdin), .isRaw = flags.has('r'), .ignoresDelimiter = flags.has('N')};
  std::optional<Nanoseconds> timeout;
  for (const auto &[letter, isPlus, argument] : flags.given()) {
    if (letter == 'd') {
      request.delimiter = argument.empty() ? '\0' : argument[0];
    } else if (letter == 'n' || letter == 'N') {
      request.mostCharacters = toNumber(argument).value_or(-1);
      if (request.mostCharacters < 0)
        return shell.warn(argument, ": invalid number");
    } else if (letter == 't') {
      timeout = parseTimeout(argument);
      if (!timeout)
        return shell.warn(argument, ": invalid timeout specification");
    } else if (letter == 'u') {
      request.file = descriptorArgument(shell, argument);
      if (!request.file)
        return 1;
      request.descriptor = static_cast<int>(toNumber(argument).value_or(0));
    }
  }
  if (!words.empty() && referenceLength(words[0].text()) == 0 && !shell.variables.parseTarget(words[0].text()))
    return invalidName(shell, words[0].text());
  if (!request.file)
    return shell.warn("read error: 0: Bad file descriptor");
  if (timeout == 0) {
    shell.proc.yield();
    return request.file->readBlocker(shell.proc) != nullptr;
  }
  if (!timeout && shell.variables.stored(slots::kReadTimeout).hasValue())
    timeout = parseTimeout(shell.variables.textOf(slots::kReadTimeout));
  if (timeout > 0)
    request.deadline = laterBy(shell.proc.now(), timeout.value_or(0));
  if (flags.has('p') && request.file->isTerminal())
    shell.proc.printError(flags.argument('p').value_or(""));
  const Ref<OpenFile> keeper =
      Ref<OpenFile>::share(shell.proc.caughtSignals ? request.file : nullptr); // A trap may close it.
  std::optional<TerminalDevice::ModeChange> mode;
  if (request.file->isTerminal())
    mode.emplace(shell.proc, TerminalMode{!flags.has('n') && !flags.has('N') && !flags.has('d'), !flags.has('s')});
  std::optional<TerminalDevice::Editing> editing;
  if (request.file->isTerminal() && flags.has('e')) {
    editing.emplace(shell.proc, flags.argument('i').value_or(""));
    request.dropsRest = flags.has('i');
  }
  LineReader reader(shell, request);
  const int status = reader.read();
  if (reader.failed())
    return status;
  return assignFields(shell, reader, words, flags.argument('a'), !request.ignoresDelimiter) ? status : 1;
}

} // namespace

extern constexpr Builtin readBuiltin{
    "read", withFlags<"ersa:d:i:n:p:t:u:N:", runRead>,
    "read [-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] [name ...]",
    "Take one line of input and share its fields out among the names."};

} // namespace vshvm
