// One run of a program.
#pragma once

#include "coreutils/awk/random.h"
#include "coreutils/awk/record.h"
#include "coreutils/awk/redirections.h"
#include "coreutils/common/byte_buffer.h"
#include "coreutils/common/in_place.h"
#include "coreutils/common/local_clock.h"
#include "text/format/format.h"

namespace vshvm {
class TimeZone;
}

namespace vshvm::awk {

// The operands of an instruction that takes a list.
class Operands {
public:
  Operands(Value *slots, const Slot *list, size_t count) : slots_(slots), list_(list), count_(count) {}
  size_t size() const { return count_; }
  Value &operator[](size_t index) const { return slots_[list_[index]]; }

private:
  Value *slots_;
  const Slot *list_;
  size_t count_;
};

// A name that the command line can assign to.
inline bool isVariableName(std::string_view name) {
  const size_t colons = name.find("::");
  return isName(name.substr(0, colons)) && (colons == kNotFound || isName(name.substr(colons + 2)));
}

// The value of such an assignment has the escapes of a string.
String unescapeArgument(Process &proc, std::string_view text);

class Machine {
public:
  Machine(Process &proc, Ref<Program> program, Args operands, bool utf8);

  // For -v, -F and operands.
  void assignFromCommandLine(std::string_view name, std::string_view value);
  int run();

private:
  enum class Phase : uint8_t { Begin, Main, End, BeginFile, EndFile };
  struct Frame {
    const Function *function;
    const Instruction *call; // Null when a sort calls it.
  };

  // conversions.cpp. The text of a number is valid through the next few calls.
  [[gnu::always_inline]] double number(const Value &value) {
    if (value.isNumber()) [[likely]]
      return value.number();
    return otherAsNumber(value);
  }
  [[gnu::always_inline]] std::string_view text(const Value &value, Special format = kCONVFMT) {
    return value.isText() ? value.text() : otherAsText(value, format);
  }
  Value asText(const Value &value) { return value.isText() ? value : Value::copyOf(text(value)); }
  int64_t integer(const Value &value) { return truncated(number(value)); }
  bool isTrue(const Value &value) { return value.isNumber() ? value.number() != 0 : otherIsTrue(value); }
  [[gnu::always_inline]] Key key(const Value &value) {
    return value.isNumber() && Key::isInteger(value.number()) ? Key(static_cast<int64_t>(value.number()))
                                                              : Key(text(value));
  }
  Array &array(Value &value) { return value.isArray() ? value.array() : otherAsArray(value); }
  Array &arrayArgument(Value &value, std::string_view function, std::string_view position);
  [[gnu::always_inline]] Value &scalarElement(Value &from, const Value &subscript) {
    Value &element = array(from)[key(subscript)];
    if (element.isArray()) [[unlikely]]
      failOnElement(from, subscript, true);
    return element;
  }
  Value symbol(const Value &name, bool asArray);
  void setSymbol(const Value &name, const Value &value);
  void requireScalar(const Value &value) {
    if (value.isArray()) [[unlikely]]
      failOnArray(value);
  }
  double parse(std::string_view text, bool &isWhole) const;
  double parseInAnyNotation(std::string_view text, bool &isWhole) const;
  double otherAsNumber(const Value &value);
  std::string_view otherAsText(const Value &value, Special format);
  bool otherIsTrue(const Value &value);
  Array &otherAsArray(Value &value);
  std::optional<double> asNumeric(const Value &value);
  std::optional<double> readAsNumeric(const Value &value); // The same, inline.
  // Negative, zero or positive; NaN if they are unordered.
  double compare(const Value &left, const Value &right);
  [[gnu::always_inline]] bool areEqual(const Value &left, const Value &right) {
    const bool areShortTexts = left.isText() && right.kind() == Kind::String && left.text().size() <= 256;
    return areShortTexts && !ignoresCase_ ? isSameText(left.text(), right.text()) : compare(left, right) == 0;
  }
  int compareText(std::string_view left, std::string_view right);
  Regex &regex(const Value &value) {
    return value.kind() == Kind::Regex && value.regex() && !ignoresCase_ ? *program_->regexes[value.regex() - 1]
                                                                         : *compiled(text(value));
  }
  const Ref<Regex> &compiled(std::string_view pattern);
  bool countsCharacters(const Value &value) const { return utf8_ && value.isText() && !value.isPlainlyAscii(); }

  // machine.cpp
  void initializeArrays();
  void listIdentifiers(Array &kinds);
  void setErrno(Error error);
  void variableChanged(Slot slot);
  Splitter splitterFor(const Value &separator, bool alsoAtNewlines);
  void updateSplitter();
  void readFieldWidths(Splitter &splitter);
  void updateRecordSeparator();
  String location();
  void warn(std::string_view problem);
  [[noreturn]] void fail(std::string_view problem);
  [[noreturn]] void failOnArray(const Value &value);
  [[noreturn]] void failOnElement(const Value &from, const Value &subscript, bool isArray);
  std::string_view nameOf(const Value &value) const;
  int finish();

  // dispatch.cpp
  void execute(uint32_t start);
  void executeNested(uint32_t start);
  Operands operandsOf(const Instruction &instruction) {
    return {slots_.data(), program_->lists.data() + instruction.b, instruction.x};
  }
  void concatenate(Value &result, Operands parts);
  void append(Value &target, std::string_view more);
  size_t fieldNumber(const Value &value);
  void setField(size_t index, const Value &value);
  template <class Argument>
  void enterFunction(const Function &function, const Instruction *call, size_t count, Argument argument);
  void complainOfCall(const Function &function);
  const Instruction *call(const Function &function, const Instruction &instruction);
  const Instruction *callIndirectly(const Instruction &instruction);
  void substituteIndirectly(const Instruction &instruction, Builtin builtin);
  void callBuiltin(Builtin builtin, const Instruction &instruction);
  void leaveFunction();
  const Instruction *returnFromFunction(const Value &returned);
  Value callFromSort(const Function &function, std::initializer_list<Value> arguments);
  uint32_t leaveRule(const Instruction &instruction);

  // io.cpp
  [[gnu::always_inline]] bool readMain(Value *target) {
    if (!input_ || !readFrom(*input_, target)) [[unlikely]]
      if (!readFromNextFile(target))
        return false;
    slots_[kNR].setNumber(number(slots_[kNR]) + 1);
    slots_[kFNR].setNumber(number(slots_[kFNR]) + 1);
    return true;
  }
  // Into $0 if there is no target.
  [[gnu::always_inline]] bool readFrom(Input &input, Value *target) {
    if (!input.read(separator_, target ? *target : record_.incoming()))
      return false;
    if (!target)
      record_.replace();
    if (program_->mentions(kRT)) [[unlikely]]
      slots_[kRT] = input.terminator();
    return true;
  }
  void skipIdleRecords();
  bool readFromNextFile(Value *target);
  std::optional<String> nextOperand();
  void openMainInput(std::string_view name);
  void closeMainInput();
  void runHook(Phase phase, uint32_t entry);
  std::string_view phaseName() const;
  void startEditing(std::string_view name, Reader &reader);
  void finishEditing();
  void exchangeOutput(Writer &incoming, Writer &outgoing);
  Value &editSetting(std::string_view name) { return slots_[*program_->findGlobal(name)]; }
  int getline(const Instruction &instruction);
  Writer &outputFor(const Instruction &instruction);
  const Value *settingFor(std::string_view name, std::string_view setting);
  void limitWaiting(Input &input, std::string_view name);
  bool excuses(std::string_view name, Error error);
  void print(const Instruction &instruction);
  void printFormatted(const Instruction &instruction);
  void finishWrite(Writer &out, const Instruction &instruction);

  // printf.cpp
  void appendFormatted(String &out, Operands arguments, std::string_view function);
  void appendConversion(String &out, Conversion conversion, const Value &argument);
  void appendWholeNumber(String &out, Conversion conversion, double value);
  void appendNumber(String &out, double value, Special format);

  // sorting.cpp
  struct SortItem {
    Value key, value;
  };
  Vector<SortItem> sorted(Array &array, std::string_view order);
  int compareByType(const Value &left, const Value &right);
  void listKeys(Value &result, Array &array);
  void sortArray(Value &result, Operands arguments, bool takesKeys);
  Value deepCopy(const Value &value);

  // string_builtins.cpp, regex_builtins.cpp and other_builtins.cpp
  size_t characterCount(const Value &value, size_t bytes);
  size_t findIgnoringCase(std::string_view haystack, std::string_view needle);
  void splitInto(Value &result, Operands arguments, const Splitter &splitter, std::string_view function);
  void substitute(Value &result, Operands arguments, bool everywhere);
  void convertCase(Value &result, const Value &argument, bool toUpperCase);
  uint64_t bitsOf(Operands arguments, size_t index, std::string_view function);
  template <class Combine>
  void combineBits(Value &result, Operands arguments, std::string_view function, Combine combine);
  TimeZone timeZone();
#define BUILTIN(name, method, ...) void call##method(Value &result, Operands arguments);
#include "coreutils/awk/builtins.def"

  Process &proc_;
  const Ref<Program> program_;
  const bool utf8_, readsOnlyDecimals_;
  Vector<Value> slots_;
  const Instruction *current_ = nullptr; // For messages.
  Phase phase_ = Phase::Begin;
  int status_ = 0;

  Vector<Frame> frames_;
  Vector<Value> saved_; // The slots of functions that were called again, and then untyped values.
  size_t savedCount_ = 0;
  Vector<uint32_t> activeCalls_; // For each function.
  size_t nesting_ = 0;           // Of the dispatch loop.
  size_t hookNesting_ = 0, framesOutsideHook_ = 0;
  Value sortResult_;

  Record record_;
  RecordSeparator separator_;
  Special splitRule_ = kFS; // Whichever of FS, FPAT and FIELDWIDTHS was assigned last.
  bool ignoresCase_ = false;

  Args operands_;
  int64_t nextOperand_ = 1;
  Ref<Input> input_;
  Ref<Regex> gateInLines_;
  size_t recordsUntilSkip_ = bufferSize(64), missedSkips_ = 0;
  bool hasReadFile_ = false, skipsFile_ = false;
  std::optional<InPlaceEdit> edit_; // Takes the place of standard output, for -i inplace.
  Writer outputBeforeEdit_;
  Redirections redirections_;
  Writer discarded_; // Stands for an output that could not be opened, where that is not fatal.

  String scratch_;
  ByteBuffer replaced_;
  Value tail_;
  String numberTexts_[4];
  size_t nextNumberText_ = 0;
  FieldBounds bounds_;
  Vector<Span> groups_;
  String lastPattern_;
  Ref<Regex> lastRegex_;
  String regexWarnings_; // Those given so far.
  Value textDomains_;    // Their directories.
  Random random_;
  double seed_ = 1;
  const LocalClock clock_{proc_};
};

} // namespace vshvm::awk
