// Include and exclude rules. Names are paths within the transfer, whose top is ".".
#pragma once

#include "coreutils/common/pattern_index.h"
#include "coreutils/files/rsync/options.h"
#include "text/regex/regex.h"

namespace vshvm::rsync {

class FilterPattern {
public:
  FilterPattern() = default;
  explicit FilterPattern(std::string_view text);
  bool matches(std::string_view name, bool isDirectory) const;
  bool isAnchored() const { return isAnchored_; }

private:
  Ref<Pattern> glob_;
  Ref<Regex> regex_; // In its place, if it has **.
  size_t slashes_ = 0;
  bool isAnchored_ = false, needsDirectory_ = false, startsWithStars_ = false, takesDirectoryToo_ = false;
};

class Filters {
public:
  // The sender hides what it excludes, and the receiver protects that from deletion.
  enum class Side : uint8_t { Sender, Receiver };

  Filters(Process &proc, const Options &options);

  // Forgets the files of rules of all but the directories above this one, and reads its own.
  void enter(std::string_view name, std::string_view path);
  void leaveAll() { scopes_.clear(); }
  // `isDoomed` says that its directory is being deleted, where perishable rules do not count.
  bool excludes(Side side, std::string_view name, bool isDirectory, bool isDoomed = false) const;

private:
  struct Rule {
    char kind = '-'; // One of + - . : and !
    std::string_view text;
    FilterPattern pattern;
    bool forSender = false, forReceiver = false, isNegated = false, isPerishable = false;
    // For a file of rules.
    char linesKind = 0;
    bool isInherited = true, excludesItself = false;
  };
  // What one directory's file gives to one dir-merge rule.
  struct Scope {
    String directory;
    size_t owner;
    Vector<Rule> rules;
    bool hidesEarlier = false;
  };

  Rule parseRule(std::string_view line, char kind);
  void parseModifiers(Rule &rule, std::string_view modifiers, std::string_view line);
  void add(Rule rule, Scope *scope);
  Error addFile(std::string_view path, const Rule &merge, Scope *scope);
  void addFileOrFail(const Rule &merge);
  void makeIndex();
  const Rule *findInScopes(size_t owner, Side side, std::string_view name, bool isDirectory, bool isDoomed) const;
  bool applies(const Rule &rule, Side side, std::string_view name, bool isDirectory, bool isDoomed) const;
  [[noreturn]] void refuse(std::string_view line);

  Process &proc_;
  const Options &options_;
  Vector<Rule> rules_;
  PatternIndex index_; // Of rules_.
  Vector<Scope> scopes_;
  Vector<Chunk> texts_; // Of the files that rules_ came from.
  size_t openFiles_ = 0;
  bool readsDirectories_ = false;
};

// The lines of a list, which end as --from0 says, without empty ones and comments.
Vector<std::string_view> linesOfList(std::string_view text, const Options &options);

} // namespace vshvm::rsync
