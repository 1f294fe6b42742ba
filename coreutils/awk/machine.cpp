// Starting and ending a run, the special variables, and errors.
#include "coreutils/awk/machine.h"

#include "base/sizes.h"
#include "coreutils/awk/lexer.h"
#include "coreutils/common/error_numbers.h"
#include "text/utf8.h"

namespace vshvm::awk {

Machine::Machine(Process &proc, Ref<Program> program, Args operands, bool utf8)
    : proc_(proc), program_(std::move(program)), utf8_(utf8), readsOnlyDecimals_(program_->readsOnlyDecimals()),
      slots_(program_->slots), activeCalls_(program_->functions.size()), record_(program_->highestField),
      operands_(operands), redirections_(proc) {
  static constexpr std::pair<Special, std::string_view> kStrings[] = {
      {kFS, " "},         {kOFS, " "},     {kRS, "\n"},       {kORS, "\n"},       {kFPAT, "[^[:space:]]+"},
      {kFIELDWIDTHS, ""}, {kFILENAME, ""}, {kSUBSEP, "\034"}, {kCONVFMT, "%.6g"}, {kOFMT, "%.6g"},
      {kRT, ""},          {kERRNO, ""}};
  for (const auto &[slot, initial] : kStrings)
    slots_[slot] = Value::constant(initial);
  for (const Special slot : {kNR, kFNR, kRSTART, kRLENGTH, kIGNORECASE, kARGIND, kZero})
    slots_[slot].setNumber(0);
  slots_[kOne].setNumber(1);
  slots_[kARGC].setNumber(static_cast<double>(operands.size() + 1));
  if (program_->mentionedSpecials >> kBINMODE) { // One of these, or a later one.
    slots_[kBINMODE] = slots_[kLINT] = 0.0;
    slots_[kPREC] = 53.0;
    slots_[kROUNDMODE] = Value::constant("N");
    slots_[kTEXTDOMAIN] = Value::constant("messages");
  }
  initializeArrays();
}

// Each is built only if the program names it.
void Machine::initializeArrays() {
  if (program_->mentions(kARGV)) {
    Array &arguments = array(slots_[kARGV]);
    arguments[0] = Value::copyOf(proc_.name);
    for (size_t index = 0; index < operands_.size(); ++index)
      arguments[static_cast<int64_t>(index + 1)] = Value::copyOf(operands_[index], Kind::Input);
  }
  if (program_->mentions(kENVIRON)) {
    Array &environment = array(slots_[kENVIRON]);
    for (const Environment::Entry &entry : proc_.environment->entries)
      environment[entry.name] = Value::copyOf(entry.value, Kind::Input);
  }
  if (program_->mentions(kPROCINFO) && program_->hasExtensions()) {
    Array &facts = array(slots_[kPROCINFO]);
    facts["version"] = Value::constant("5.2.1");
    facts["platform"] = Value::constant("posix");
    facts["strftime"] = Value::constant("%a %b %e %H:%M:%S %Z %Y");
    facts["FS"] = Value::constant("FS");
    facts["pid"] = proc_.pid();
    facts["ppid"] = proc_.parentPid();
    facts["pgrpid"] = proc_.group;
    facts["uid"] = proc_.credentials.real.user;
    facts["gid"] = proc_.credentials.real.group;
    facts["euid"] = proc_.credentials.effective.user;
    facts["egid"] = proc_.credentials.effective.group;
    if (program_->waysToIdentifiers > 0)
      listIdentifiers(array(facts["identifiers"]));
  }
  if (program_->mentions(kSYMTAB)) { // It holds only the names.
    for (Slot slot = kNF; slot < kSYMTAB; ++slot)
      array(slots_[kSYMTAB])[kSpecialNames[slot]];
    for (const auto &global : program_->globals)
      array(slots_[kSYMTAB])[global.first];
  }
  if (program_->mentions(kFUNCTAB)) {
    Array &functions = array(slots_[kFUNCTAB]);
    for (const BuiltinInfo &builtin : kBuiltins)
      functions[builtin.name] = Value::constant(builtin.name);
    for (const Function &function : program_->functions)
      if (function.isDefined)
        functions[function.name] = Value::copyOf(function.name);
  }
}

// As they are before the program runs.
void Machine::listIdentifiers(Array &kinds) {
  for (Slot slot = kNF; slot < kZero; ++slot)
    kinds[kSpecialNames[slot]] = Value::constant(slot < kARGV ? "scalar" : "array");
  for (const auto &global : program_->globals)
    kinds[global.first] = Value::constant("untyped");
  for (const BuiltinInfo &builtin : kBuiltins)
    kinds[builtin.name] = Value::constant("builtin");
  for (const Function &function : program_->functions)
    if (function.isDefined)
      kinds[function.name] = Value::constant("user");
}

void Machine::setErrno(Error error) {
  slots_[kERRNO] = Value::constant(error ? error.message() : "");
  if (slots_[kPROCINFO].isArray() && (error || slots_[kPROCINFO].array().find(Key("errno"))))
    slots_[kPROCINFO].array()["errno"] = linuxNumberOf(error);
}

Value Machine::symbol(const Value &name, bool asArray) {
  const String wanted(text(name));
  const std::optional<Slot> slot = program_->findGlobal(wanted);
  Value *variable = slot ? &slots_[*slot] : array(slots_[kSYMTAB]).find(Key(wanted));
  if (!variable)
    fail(concat("reference to uninitialized element `SYMTAB[\"", wanted, "\"] is not allowed'"));
  if (slot == kNF)
    variable->setNumber(static_cast<double>(record_.count()));
  if (asArray)
    array(*variable);
  return *variable;
}

void Machine::setSymbol(const Value &name, const Value &value) {
  const std::optional<Slot> slot = program_->findGlobal(text(name));
  if (!slot)
    fail("cannot assign to arbitrary elements of SYMTAB");
  requireScalar(slots_[*slot]);
  requireScalar(value);
  slots_[*slot] = value;
  variableChanged(*slot);
}

String unescapeArgument(Process &proc, std::string_view text) {
  String unescaped, unknown;
  appendUnescapedString(unescaped, text, unknown);
  for (const char letter : unknown)
    proc.warn("warning: ", describeUnknownEscape(letter));
  return unescaped;
}

void Machine::assignFromCommandLine(std::string_view name, std::string_view value) {
  if (const std::optional<Slot> slot = program_->findGlobal(name)) {
    requireScalar(slots_[*slot]);
    slots_[*slot] = Value::copyOf(value, Kind::Input);
    variableChanged(*slot);
  } else if (program_->mentions(kSYMTAB)) {
    array(slots_[kSYMTAB])[name] = Value::copyOf(value, Kind::Input);
  }
}

int Machine::run() {
  if (program_->editsInPlace)
    editSetting("inplace::enable") = 1.0;
  execute(0);
  return finish();
}

int Machine::finish() {
  finishEditing();
  return redirections_.closeAll() ? status_ : 2;
}

void Machine::variableChanged(Slot slot) {
  if (slot >= kFPAT && slot <= kIGNORECASE && !program_->hasExtensions())
    return warn(concat('`', kSpecialNames[slot], "' is a gawk extension"));
  switch (slot) {
  case kNF:
    if (number(slots_[kNF]) < 0)
      fail("NF set to negative value");
    return record_.resize(toSize(integer(slots_[kNF])));
  case kOFS: return record_.setOutputSeparator(asText(slots_[kOFS]));
  case kFS:
  case kFPAT:
  case kFIELDWIDTHS: splitRule_ = static_cast<Special>(slot); return updateSplitter();
  case kIGNORECASE:
    ignoresCase_ = isTrue(slots_[kIGNORECASE]);
    lastRegex_ = nullptr;
    [[fallthrough]];
  case kRS: updateRecordSeparator(); return updateSplitter();
  default: break;
  }
}

Splitter Machine::splitterFor(const Value &separator, bool alsoAtNewlines) {
  using enum Splitter::Mode;
  const std::string_view pattern = text(separator);
  if (separator.kind() == Kind::Regex && !pattern.empty())
    return {Separators, 0, utf8_, Ref<Regex>::share(&regex(separator))};
  if (pattern.empty() || pattern == " ")
    return {pattern.empty() ? Characters : Blanks, 0, utf8_};
  if (pattern.size() == 1 && (!alsoAtNewlines || pattern == "\n"))
    return {Byte, pattern[0]};
  if (pattern.size() > 1)
    return {Separators, 0, utf8_, compiled(pattern)};
  String either = "\n|";
  appendEscapedRegex(either, pattern);
  return {Separators, 0, utf8_, compiled(either)};
}

void Machine::updateSplitter() {
  Splitter splitter{splitRule_ == kFPAT ? Splitter::Mode::Contents : Splitter::Mode::Widths, 0, utf8_};
  if (splitRule_ == kFS && !program_->hasExtensions() && text(slots_[kFS]).empty())
    splitter.widths.push_back({0, SIZE_MAX / 2}); // The record is one field.
  else if (splitRule_ == kFS)
    splitter = splitterFor(slots_[kFS], separator_.isParagraph);
  else if (splitRule_ == kFPAT)
    splitter.regex = compiled(text(slots_[kFPAT]));
  else
    readFieldWidths(splitter);
  record_.setSplitter(std::move(splitter));
  if (slots_[kPROCINFO].isArray())
    slots_[kPROCINFO].array()["FS"] = Value::constant(kSpecialNames[splitRule_]);
}

// Each is SIZE or SKIP:SIZE, where * takes the rest.
void Machine::readFieldWidths(Splitter &splitter) {
  const Value widths = asText(slots_[kFIELDWIDTHS]);
  Splitter().split(widths, SIZE_MAX, bounds_);
  for (size_t index = 0; index < bounds_.count(); ++index) {
    const std::string_view word = bounds_.in(widths.text(), index);
    const size_t colon = word.find(':');
    const int64_t skip = colon == kNotFound ? 0 : parseInteger(word.substr(0, colon)).value_or(-1);
    const int64_t size = word.substr(colon + 1) == "*" ? INT64_MAX : parseInteger(word.substr(colon + 1)).value_or(0);
    if (skip < 0 || size <= 0)
      fail(concat("invalid FIELDWIDTHS value, for field ", index + 1, ", near `",
                  widths.text().substr(bounds_.start(index)), '\''));
    splitter.widths.push_back({static_cast<size_t>(skip), static_cast<size_t>(size)});
  }
}

void Machine::updateRecordSeparator() {
  const std::string_view separator = text(slots_[kRS]);
  if (program_->hasExtensions() ? separator.size() == 1 && slots_[kRS].kind() != Kind::Regex : !separator.empty())
    separator_ = {separator[0]};
  else
    separator_ = {0, compiled(separator.empty() ? "\n\n+" : separator), separator.empty(), utf8_};
}

String Machine::location() {
  String where = current_ ? program_->describeLine(program_->lines[current_ - program_->code.data()]) : "";
  if (const Value &count = slots_[kFNR]; count.isNumber() && count.number() > 0 && slots_[kFILENAME].isText())
    vshvm::append(where, "(FILENAME=", slots_[kFILENAME].text(), " FNR=", truncated(count.number()), ") ");
  return where;
}

void Machine::warn(std::string_view problem) { proc_.warn(location(), "warning: ", problem); }

void Machine::fail(std::string_view problem) {
  proc_.warn(location(), "fatal: ", problem);
  if (edit_)
    edit_->abandon();
  redirections_.closeAll();
  proc_.exit(2);
}

std::string_view Machine::nameOf(const Value &value) const {
  if (&value >= slots_.data() && &value < slots_.data() + slots_.size())
    if (const std::string_view name = program_->nameOf(&value - slots_.data()); !name.empty())
      return name;
  return "(subarray)";
}

void Machine::failOnArray(const Value &value) {
  String name(nameOf(value));
  for (const auto &[global, slot] : program_->globals)
    if (&slots_[slot] != &value && slots_[slot].isArray() && &slots_[slot].array() == &value.array())
      vshvm::append(name, " (from ", global, ')');
  fail(concat("attempt to use array `", name, "' in a scalar context"));
}

void Machine::failOnElement(const Value &from, const Value &subscript, bool isArray) {
  const String name = concat('`', nameOf(from), "[\"", text(subscript), "\"]'");
  fail(isArray ? concat("attempt to use array ", name, " in a scalar context")
               : concat("attempt to use scalar ", name, " as an array"));
}

} // namespace vshvm::awk
