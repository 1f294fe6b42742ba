// The descriptors that a shell has replaced for the length of a command, and what to put back.
//
// - They form a stack. A scope notes mark() as it opens and undoes everything above that as it closes.
// - Undoing never fails, even with the memory full.
// - Between two calls of a session the stack is empty.
#pragma once

#include "frontend/syntax.h"
#include "vm/kernel/process.h"
#include "vm/shell/state.h"

namespace vshvm {

class Redirections {
public:
  struct Request {
    syntax::RedirectKind kind;
    int descriptor;
    std::string_view variable; // Of {variable}>, in place of a descriptor.
    std::string_view word;     // Expanded.
    std::string_view spelling; // Of the word in the source, if it had to be split.
  };

  explicit Redirections(Shell &shell, bool hasOtherInput = false) : hasOtherInput_(hasOtherInput), shell_(shell) {}

  // False after a message.
  bool apply(Request request);
  // The descriptor of a process substitution is closed with its scope, even after `exec`.
  void replace(int number, Ref<OpenFile> file, bool isSubstitution = false);

  uint32_t mark() const { return static_cast<uint32_t>(saved_.size()); }
  void undo(uint32_t mark) noexcept;
  // Makes them last, as `exec` does.
  void keep(uint32_t mark);
  // For a process that has no later command: `$(job >/dev/null &)` must not hold the pipe open.
  void releaseReplaced();
  void reset() noexcept;

  // If not, a background job reads /dev/null.
  bool isInputRedirected() const;
  // For a subshell that was given other input as it started.
  void noteInputRedirected() { hasOtherInput_ = true; }

private:
  struct Saved {
    int number;
    bool isSubstitution;
    Ref<OpenFile> file;
  };

  template <class... Parts> bool fail(const Parts &...parts);
  Ref<OpenFile> open(syntax::RedirectKind kind, std::string_view word);
  bool close(const Request &request);
  bool copy(const Request &request, int original, bool moves);
  bool install(const Request &request, const Ref<OpenFile> &file);

  Vector<Saved> saved_;
  bool hasOtherInput_;
  Shell &shell_;
};

} // namespace vshvm
