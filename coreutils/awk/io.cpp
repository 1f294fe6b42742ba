// The main input, getline, print and printf.
#include "coreutils/awk/machine.h"
#include "coreutils/common/lines.h"

#include <algorithm>

namespace vshvm::awk {

// The next that names a file, after carrying out the assignments before it.
std::optional<String> Machine::nextOperand() {
  for (; nextOperand_ < integer(slots_[kARGC]); proc_.work()) {
    const int64_t index = nextOperand_++;
    String operand;
    if (!slots_[kARGV].isArray())
      operand = static_cast<size_t>(index) <= operands_.size() ? operands_[index - 1] : "";
    else if (const Value *found = slots_[kARGV].array().find(Key(index)))
      operand = text(*found);
    const std::string_view name = std::string_view(operand).substr(0, operand.find('='));
    slots_[kARGIND].setNumber(static_cast<double>(index));
    if (name.size() < operand.size() && isVariableName(name))
      assignFromCommandLine(name, unescapeArgument(proc_, std::string_view(operand).substr(name.size() + 1)));
    else if (!operand.empty())
      return operand;
  }
  return std::nullopt;
}

std::string_view Machine::phaseName() const {
  constexpr std::string_view kNames[] = {"BEGIN", "sort", "END", "BEGINFILE", "ENDFILE"};
  return kNames[static_cast<size_t>(phase_)];
}

void Machine::runHook(Phase phase, uint32_t entry) {
  if (entry == Program::kNoCode)
    return;
  const Phase outer = std::exchange(phase_, phase);
  hookNesting_ = nesting_ + 1;
  framesOutsideHook_ = frames_.size();
  executeNested(entry);
  phase_ = outer;
}

void Machine::openMainInput(std::string_view name) {
  const bool isStandard = name == "-" || name == "/dev/stdin";
  Result<Reader> reader = isStandard ? Reader() : proc_.openReader(name);
  const Error error = reader && !isStandard && reader->file()->stat().isDirectory() ? Error(EISDIR) : reader.error();
  hasReadFile_ = true;
  slots_[kFILENAME] = Value::copyOf(name);
  slots_[kFNR].setNumber(0);
  setErrno(error);
  if (program_->editsInPlace && !error && !isStandard)
    startEditing(name, *reader);
  if (!error)
    input_ = isStandard ? redirections_.standardInput() : makeRef<Input>(std::move(*reader));
  skipsFile_ = false;
  runHook(Phase::BeginFile, program_->beginFile);
  if (skipsFile_)
    return closeMainInput();
  if (input_)
    limitWaiting(*input_, name);
  // The message names the last line of the program that ran, if any has.
  if (error && current_ && current_->op == Op::NextRecord &&
      (number(slots_[kNR]) == 0 || current_ == &program_->code[current_->a]))
    current_ = program_->beginSize > 0 ? &program_->code[program_->beginSize - 1] : nullptr;
  if (error.is(EISDIR) && program_->hasExtensions())
    warn(concat("command line argument `", name, "' is a directory: skipped"));
  else if (error)
    fail(concat("cannot open file `", name, "' for reading: ", error.message()));
}

void Machine::closeMainInput() {
  if (std::exchange(input_, nullptr))
    runHook(Phase::EndFile, program_->endFile);
  finishEditing();
}

// Passes over the lines before the next that the program's gate matches, but never the last at hand.
void Machine::skipIdleRecords() {
  if (String error; !gateInLines_ && program_->gate != kUntyped && takesQuickPaths())
    gateInLines_ = Regex::cached(proc_.cache(), program_->withEscapedOperators(slots_[program_->gate].text()),
                                 RegexDialect::Awk, program_->regexFlags(utf8_) | kRegexLines, error);
  if (!gateInLines_) {
    recordsUntilSkip_ = SIZE_MAX;
    return;
  }
  const auto isCount = [](const Value &value) { return value.isNumber() && Key::isInteger(value.number()); };
  const bool readsLines = input_ && !separator_.regex && separator_.byte == '\n' && !ignoresCase_;
  const std::string_view lines = readsLines && isCount(slots_[kNR]) && isCount(slots_[kFNR]) ? input_->atHand() : "";
  size_t count = 0;
  if (!lines.empty()) {
    const size_t idle = findLineStart(lines, std::min(gateInLines_->findLine(lines, 0), lines.size() - 1), '\n');
    count = countByte(lines.substr(0, idle), '\n');
    input_->skip(idle);
    for (const Special counter : {kNR, kFNR})
      slots_[counter].setNumber(slots_[counter].number() + static_cast<double>(count));
    proc_.work(4 + idle / Meter::kBytesPerWork);
  }
  // Where most lines match, it would only search each twice.
  missedSkips_ = count > 1 ? 0 : missedSkips_ + 1;
  recordsUntilSkip_ = missedSkips_ < 6 ? 1 : std::min<size_t>(16 * missedSkips_, 1024);
}

bool Machine::readFromNextFile(Value *target) {

  do {
    if (input_ && input_->error())
      fail(concat("error reading input file `", text(slots_[kFILENAME]), "': ", input_->error().message()));
    closeMainInput();
    const std::optional<String> name = nextOperand();
    if (!name && hasReadFile_)
      return false;
    openMainInput(name.value_or("-"));
  } while (!input_ || !readFrom(*input_, target));
  return true;
}

void Machine::startEditing(std::string_view name, Reader &reader) {
  const bool isEnabled = isTrue(editSetting("inplace::enable"));
  editSetting("inplace::filename") = Value::copyOf(isEnabled ? name : "");
  if (!isEnabled)
    return;
  const Stat file = reader.file()->stat();
  if (!file.isRegular())
    return warn(concat("inplace::begin: `", name, "' is not a regular file"));
  if (const Error error = edit_.emplace(proc_, name, file.mode, file.owner).error())
    fail(concat("inplace::begin: cannot edit `", name, "' (", error.message(), ')'));
  exchangeOutput(edit_->writer(), outputBeforeEdit_);
}

// The descriptor changes too, so that the commands that awk starts write to the same place.
void Machine::exchangeOutput(Writer &incoming, Writer &outgoing) {
  proc_.out().flush();
  outgoing = std::move(proc_.out());
  proc_.setDescriptor(kStdout, Ref<OpenFile>::share(incoming.file()));
  proc_.out() = std::move(incoming);
}

void Machine::finishEditing() {
  if (!edit_)
    return;
  exchangeOutput(outputBeforeEdit_, edit_->writer());
  Value &newer = editSetting("inplace::suffix");
  const std::string_view suffix = text(isTrue(newer) ? newer : editSetting("INPLACE_SUFFIX"));
  if (const Error error = edit_->commit(suffix.empty() ? "" : concat(edit_->path(), suffix)))
    fail(concat("inplace::end: cannot replace `", edit_->path(), "' (", error.message(), ')'));
  edit_.reset();
}

int Machine::getline(const Instruction &instruction) {
  const auto redirection = static_cast<Redirection>(instruction.x);
  Value *target = instruction.c == kUntyped ? nullptr : &slots_[instruction.c];
  if (redirection == Redirection::None && phase_ >= Phase::BeginFile)
    fail(concat("non-redirected `getline' invalid inside `", phaseName(), "' rule"));
  if (redirection == Redirection::None)
    return phase_ != Phase::End && readMain(target);
  const std::string_view name = text(slots_[instruction.b]);
  if (name.empty())
    fail(concat("expression for `", redirection == Redirection::File ? "<" : "|",
                "' redirection has null string value"));
  const Result<Ref<Input>> input = redirections_.input(name, redirection);
  if (input && (*input)->isDrained()) [[unlikely]]
    limitWaiting(**input, name);
  if (input && readFrom(**input, target))
    return 1;
  const Error error = input ? (*input)->error() : input.error();
  if (error)
    setErrno(error);
  return error.is(ETIMEDOUT) && settingFor(name, "RETRY") ? -2 : error ? -1 : 0;
}

// PROCINFO[name, setting], or null.
const Value *Machine::settingFor(std::string_view name, std::string_view setting) {
  Value &facts = slots_[kPROCINFO];
  return facts.isArray() ? facts.array().find(Key(concat(name, text(slots_[kSUBSEP]), setting))) : nullptr;
}

void Machine::limitWaiting(Input &input, std::string_view name) {
  const Value *own = settingFor(name, "READ_TIMEOUT");
  const int64_t milliseconds =
      own ? integer(*own) : parseInteger(proc_.getenv("GAWK_READ_TIMEOUT").value_or("")).value_or(0);
  input.setTimeout(proc_, std::clamp<int64_t>(milliseconds, 0, INT32_MAX) * (kSecond / 1000));
}

// PROCINFO["NONFATAL"] or PROCINFO[name, "NONFATAL"] makes an error of output only set ERRNO.
bool Machine::excuses(std::string_view name, Error error) {
  if (!slots_[kPROCINFO].isArray())
    return false;
  if (!slots_[kPROCINFO].array().find(Key("NONFATAL")) && !settingFor(name, "NONFATAL"))
    return false;
  setErrno(error);
  return true;
}

inline Writer &Machine::outputFor(const Instruction &instruction) {
  const auto redirection = static_cast<Redirection>(instruction.c);
  if (redirection == Redirection::None) [[likely]]
    return proc_.out();
  constexpr std::string_view kOperators[] = {"", ">", ">>", "|", "|&"};
  const std::string_view name = text(slots_[instruction.a]);
  if (name.empty())
    fail(concat("expression for `", kOperators[instruction.c], "' redirection has null string value"));
  const Result<Writer *> writer = redirections_.output(name, redirection);
  if (writer)
    return **writer;
  if (!excuses(name, writer.error()))
    fail(concat("cannot redirect to `", name, "': ", writer.error().message()));
  return discarded_ = Writer(proc_, nullptr);
}

inline void Machine::finishWrite(Writer &out, const Instruction &instruction) {
  if (instruction.c && out.file() == proc_.descriptor(kStderr))
    out.flush();
  if (out.error() && &out != &discarded_ &&
      !excuses(instruction.c ? text(slots_[instruction.a]) : "/dev/stdout", out.error())) [[unlikely]]
    fail(concat(instruction.op == Op::Print ? "print" : "printf", " to \"",
                instruction.c ? text(slots_[instruction.a]) : "standard output", "\" failed: ", out.error().message()));
}

void Machine::print(const Instruction &instruction) {
  const Operands values = operandsOf(instruction);
  Writer &out = outputFor(instruction);
  for (size_t index = 0; index < values.size(); ++index) {
    const std::string_view item = text(values[index], kOFMT),
                           separator = text(slots_[index + 1 < values.size() ? kOFS : kORS]);
    if (separator.size() == 1) [[likely]] {
      writeLine(out, item, separator[0]);
    } else {
      out.write(item);
      out.write(separator);
    }
  }
  finishWrite(out, instruction);
}

void Machine::printFormatted(const Instruction &instruction) {
  Writer &out = outputFor(instruction);
  scratch_.clear();
  appendFormatted(scratch_, operandsOf(instruction), "printf");
  out.write(scratch_);
  finishWrite(out, instruction);
}

} // namespace vshvm::awk
