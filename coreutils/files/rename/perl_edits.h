// The little of Perl that `rename` is given: s///, y/// and `$_ = lc`, joined by `;`. As in Perl, a name is bytes.
#pragma once

#include "text/regex/regex.h"
#include "vm/kernel/process.h"

namespace vshvm {

struct PerlProblem {
  String reason;
  bool isUnsupported = false; // Perl itself might have taken it.
};

class PerlEdits {
public:
  // Throws a PerlProblem.
  PerlEdits(Process &proc, std::string_view code);
  String apply(String name) const;

private:
  friend class PerlEditParser;

  struct Part {
    enum class Kind : uint8_t { Text, Group, Before, After, Case } kind = Kind::Text;
    String text; // For Case, one of U, L, E, u and l.
    size_t group = 0;
  };
  struct Edit {
    // For a substitution.
    Ref<Regex> regex;
    Vector<Part> replacement;
    bool isGlobal = false;
    // For a translation: what each byte becomes.
    Vector<int> table;
    bool squeezes = false;
  };
  static constexpr int kKept = -1, kDeleted = -2;

  String substitute(const Edit &edit, std::string_view name) const;
  static String translate(const Edit &edit, std::string_view name);
  static void appendReplacement(String &out, const Edit &edit, std::string_view name, std::span<const Span> groups);

  Process &proc_;
  Vector<Edit> edits_;
};

} // namespace vshvm
