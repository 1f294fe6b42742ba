#include "vm/shell/shell.h"

namespace vshvm {

using syntax::RedirectKind;

namespace {

constexpr int kFirstNamedDescriptor = 10;

// Negative if it is not a number.
int descriptorNumber(std::string_view text) {
  if (!isAllDigits(text))
    return -1;
  return static_cast<int>(std::min<int64_t>(parseInteger(text).value_or(INT32_MAX), INT32_MAX));
}

OpenFlags flagsFor(RedirectKind kind) {
  switch (kind) {
  case RedirectKind::Read: return kOpenRead;
  case RedirectKind::ReadWrite: return kOpenRead | kOpenWrite | kOpenCreate;
  case RedirectKind::Append:
  case RedirectKind::AppendBoth: return kOpenExtend;
  default: return kOpenReplace;
  }
}

} // namespace

void Shell::replaceDescriptor(int number, Ref<OpenFile> file, bool isSubstitution) {
  savedDescriptors_.push_back({number, isSubstitution, Ref<OpenFile>::share(proc.descriptor(number))});
  proc.setDescriptor(number, std::move(file));
}

void Shell::restoreDescriptors(size_t first) noexcept {
  const Overdraft overdraft(proc.meter());
  const bool keeps = std::exchange(keepsRedirections, false);
  for (; savedDescriptors_.size() > first; savedDescriptors_.pop_back())
    if (SavedDescriptor &saved = savedDescriptors_.back(); (!keeps || saved.isSubstitution) && !proc.hasEnded())
      proc.setDescriptor(saved.number, std::move(saved.file));
}

// Null after an error has been reported.
Ref<OpenFile> Shell::openRedirection(RedirectKind kind, Value &word) {
  const std::string_view text = word.text();
  if (kind >= RedirectKind::HereString) {
    proc.meter().check(Limit::HereDocumentSize, text.size());
    Chunk bytes = Chunk::copyOf(text, text.size() + 1);
    bytes.append(kind == RedirectKind::HereString ? "\n" : "");
    return proc.makeFilledPipe(std::move(bytes));
  }
  if (is(ShellOption::NoClobber) && (kind == RedirectKind::Write || kind == RedirectKind::WriteBoth)) {
    // One step, since scripts take locks this way.
    Result<Ref<OpenFile>> made = proc.open(text, kOpenWrite | kOpenCreate | kOpenExclusive);
    if (made)
      return std::move(*made);
    const Result<Stat> existing = proc.files().stat(text);
    if (made.error().is(EEXIST) && (!existing || existing->isRegular())) {
      report("", {text, ": cannot overwrite existing file"});
      return nullptr;
    }
    if (!made.error().is(EEXIST)) {
      report("", {text, ": ", made.error().message()});
      return nullptr;
    }
  }
  Result<Ref<OpenFile>> file = proc.open(text, flagsFor(kind));
  if (!file)
    report("", {text, ": ", file.error().message()});
  return std::move(*file);
}

bool Shell::redirect(RedirectKind kind, int descriptor, std::string_view variable, Value &word,
                     std::string_view spelling) {
  const bool copies = kind == RedirectKind::CopyInput || kind == RedirectKind::CopyOutput;
  const std::string_view text = word.text();
  if (copies && text == "-") {
    if (variable.empty()) {
      replaceDescriptor(descriptor, nullptr);
      return true;
    }
    const std::optional<Target> target = parseTarget(variable);
    const int number = target ? descriptorNumber(*ValueText(get(*target))) : -1;
    if (number >= 0)
      replaceDescriptor(number, nullptr);
    return number >= 0 || !report("", {variable, ": ambiguous redirect"});
  }
  const bool moves = copies && text.ends_with('-');
  const int original = copies ? descriptorNumber(text.substr(0, text.size() - moves)) : -1;
  if (copies && original < 0) {
    if (kind != RedirectKind::CopyOutput || descriptor != kStdout || text.empty())
      return !report("", {text, text.empty() ? ": Bad file descriptor" : ": ambiguous redirect"});
    kind = RedirectKind::WriteBoth;
  }
  if (original >= 0 && original == descriptor)
    return true;
  const Ref<OpenFile> file =
      original >= 0 ? Ref<OpenFile>::share(proc.descriptor(original)) : openRedirection(kind, word);
  if (!file)
    return original >= 0 && !report("", {spelling.empty() ? concat(original) : spelling, ": Bad file descriptor"});
  if (!variable.empty())
    descriptor = proc.freeDescriptor(kFirstNamedDescriptor);
  if (descriptor >= proc.descriptorLimit())
    return !report("", {descriptor, variable.empty() ? ": Bad file descriptor" : ": Too many open files"});
  if (!variable.empty() && !assignNamed(variable, Value(int64_t{descriptor})))
    return !report("", {variable, ": cannot assign fd to variable"});
  if (variable.empty() || is(ShellOption::VarRedirClose))
    replaceDescriptor(descriptor, file);
  else
    proc.setDescriptor(descriptor, file);
  if (kind == RedirectKind::WriteBoth || kind == RedirectKind::AppendBoth)
    replaceDescriptor(kStderr, file);
  if (moves && original >= 0)
    replaceDescriptor(original, nullptr);
  return true;
}

} // namespace vshvm
