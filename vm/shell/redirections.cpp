#include "base/overdraft.h"
#include "vm/shell/shell.h"
#include "vm/shell/socket_paths.h"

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

void Redirections::replace(int number, Ref<OpenFile> file, bool isSubstitution) {
  saved_.push_back({number, isSubstitution, Ref<OpenFile>::share(shell_.proc.descriptor(number))});
  shell_.proc.setDescriptor(number, std::move(file));
}

void Redirections::undo(uint32_t mark) noexcept {
  CHECK(mark <= saved_.size());
  Process &proc = shell_.proc;
  const Overdraft overdraft(proc.meter());
  while (saved_.size() > mark) {
    if (!proc.hasEnded())
      proc.setDescriptor(saved_.back().number, std::move(saved_.back().file));
    saved_.pop_back();
  }
}

void Redirections::keep(uint32_t mark) {
  CHECK(mark <= saved_.size());
  const auto stays = [](const Saved &saved) { return !saved.isSubstitution; };
  saved_.erase(std::remove_if(saved_.begin() + static_cast<ptrdiff_t>(mark), saved_.end(), stays), saved_.end());
}

void Redirections::reset() noexcept {
  // Text that was compiled at run time, such as a prompt, may have substituted a process outside any scope.
  CHECK(std::all_of(saved_.begin(), saved_.end(), [](const Saved &saved) { return saved.isSubstitution; }));
  if (!saved_.empty())
    undo(0);
}

bool Redirections::isInputRedirected() const {
  return hasOtherInput_ ||
         std::any_of(saved_.begin(), saved_.end(), [](const Saved &saved) { return saved.number == kStdin; });
}

template <class... Parts> bool Redirections::fail(const Parts &...parts) {
  shell_.report(parts...);
  return false;
}

// Null after a message.
inline Ref<OpenFile> Redirections::open(RedirectKind kind, std::string_view word) {
  Process &proc = shell_.proc;
  if (kind >= RedirectKind::HereString) {
    proc.meter().check(Limit::HereDocumentSize, word.size());
    Chunk bytes = Chunk::copyOf(word, word.size() + 1);
    if (kind == RedirectKind::HereString)
      bytes.append("\n");
    return proc.makeFilledPipe(std::move(bytes));
  }
  if (isSocketPath(word)) [[unlikely]]
    return openSocketPath(shell_, word);
  const bool mustBeNew =
      shell_.is(ShellOption::NoClobber) && (kind == RedirectKind::Write || kind == RedirectKind::WriteBoth);
  // Checking and creating are one step, since scripts take locks this way.
  Result<Ref<OpenFile>> file = proc.open(word, mustBeNew ? kOpenWrite | kOpenCreate | kOpenExclusive : flagsFor(kind));
  if (mustBeNew && file.error().is(EEXIST)) {
    const Result<Stat> existing = proc.files().stat(word);
    if (!existing || existing->isRegular()) {
      fail(word, ": cannot overwrite existing file");
      return nullptr;
    }
    file = proc.open(word, flagsFor(kind));
  }
  if (!file)
    fail(word, ": ", file.error().message());
  return std::move(*file);
}

bool Redirections::close(const Request &request) {
  int number = request.descriptor;
  if (!request.variable.empty()) {
    const std::optional<Target> target = shell_.variables.parseTarget(request.variable);
    number = target ? descriptorNumber(*ValueText(shell_.variables.get(*target))) : -1;
    if (number < 0)
      return fail(request.variable, ": ambiguous redirect");
  }
  replace(number, nullptr);
  return true;
}

[[gnu::always_inline]] inline bool Redirections::install(const Request &request, const Ref<OpenFile> &file) {
  Process &proc = shell_.proc;
  const bool isNamed = !request.variable.empty();
  const int number = isNamed ? proc.freeDescriptor(kFirstNamedDescriptor) : request.descriptor;
  if (number >= proc.descriptorLimit())
    return fail(number, isNamed ? ": Too many open files" : ": Bad file descriptor");
  if (isNamed && !shell_.variables.assignNamed(request.variable, Value(int64_t{number})))
    return fail(request.variable, ": cannot assign fd to variable");
  if (isNamed && !shell_.is(ShellOption::VarRedirClose))
    proc.setDescriptor(number, file);
  else
    replace(number, file);
  if (request.kind == RedirectKind::WriteBoth || request.kind == RedirectKind::AppendBoth)
    replace(kStderr, file);
  return true;
}

bool Redirections::apply(Request request) {
  const std::string_view word = request.word;
  if (syntax::copiesDescriptor(request.kind)) {
    if (word == "-")
      return close(request);
    const bool moves = word.ends_with('-');
    const int original = descriptorNumber(moves ? word.substr(0, word.size() - 1) : word);
    if (original >= 0)
      return copy(request, original, moves);
    if (request.kind != RedirectKind::CopyOutput || request.descriptor != kStdout || word.empty())
      return fail(word, word.empty() ? ": Bad file descriptor" : ": ambiguous redirect");
    request.kind = RedirectKind::WriteBoth; // >&file
  }
  if (shell_.is(ShellOption::Restricted) && request.kind != RedirectKind::Read &&
      request.kind < RedirectKind::HereString)
    return fail(request.variable.empty() ? word : request.variable, ": restricted: cannot redirect output");
  const Ref<OpenFile> file = open(request.kind, word);
  return file && install(request, file);
}

bool Redirections::copy(const Request &request, int original, bool moves) {
  if (original == request.descriptor)
    return true;
  const Ref<OpenFile> file = Ref<OpenFile>::share(shell_.proc.descriptor(original));
  if (!file)
    return fail(request.spelling.empty() ? concat(original) : request.spelling, ": Bad file descriptor");
  if (!install(request, file))
    return false;
  if (moves)
    replace(original, nullptr);
  return true;
}

void Redirections::releaseReplaced() {
  for (Saved &saved : saved_)
    saved.file = Ref<OpenFile>::share(shell_.proc.descriptor(saved.number));
}

} // namespace vshvm
