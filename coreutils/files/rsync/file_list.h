// What the sources offer, as one tree. It is whole before anything is changed.
#pragma once

#include "base/string_map.h"
#include "coreutils/files/rsync/filters.h"

namespace vshvm {
class Walk;
}

namespace vshvm::rsync {

class Report;

struct Entry {
  String name;             // Within the transfer.
  String source;           // Where it is read.
  String target;           // Of a symbolic link.
  Stat stat;               // With what --chmod and --chown ask for.
  Vector<size_t> children; // In the order of FileList::precedes.
  bool isComplete = false; // All that the directory holds was asked for, so anything else in its copy is extraneous.
  bool isAbsolute = false; // It is shown with a slash in front.

  std::string_view lastPart() const { return std::string_view(name).substr(name.rfind('/') + 1); }
};

class FileList {
public:
  FileList(Process &proc, const Options &options, Filters &filters, Report &report, Args sources);

  // The top is always there, but is sent only if a source names it.
  const Entry &top() const { return entries_[0]; }
  bool sendsTop() const { return sendsTop_; }
  const Entry &operator[](size_t index) const { return entries_[index]; }
  size_t size() const { return order_.size(); }
  const Entry &first() const { return entries_[order_[0]]; }
  // Whether something that exists may have been left out, which makes deleting unsafe.
  bool hasGaps() const { return hasGaps_; }
  void forEach(llvm::function_ref<void(const Entry &)> visit) const;

  // Directories come last, and sort as if their names ended in a slash.
  static bool precedes(std::string_view left, bool leftIsDirectory, std::string_view right, bool rightIsDirectory);

private:
  struct Source {
    String base; // Empty, or ends in a slash.
    String name;
    bool meansContents = false, isAbsolute = false, impliesTop = false;
  };

  void addListed(std::string_view directory);
  Source splitSource(std::string_view directory, std::string_view operand) const;
  void addSource(Source source);
  size_t addImplied(const Source &source);
  void addTree(const Source &source, size_t parent);
  bool isReadable(Walk &walk);
  size_t add(size_t parent, std::string_view name, std::string_view path, Stat stat, bool isAbsolute);
  void arrange();
  void reportGap(std::string_view action, std::string_view path, Error error);

  Process &proc_;
  const Options &options_;
  Filters &filters_;
  Report &report_;
  Vector<Entry> entries_; // Each comes after its parent.
  Vector<size_t> order_;
  std::optional<StringMap<size_t>> byName_; // Only if names may repeat.
  bool sendsTop_ = false, hasGaps_ = false;
};

inline String nameInside(std::string_view directory, std::string_view name) {
  return directory == "." ? String(name) : concat(directory, '/', name);
}

} // namespace vshvm::rsync
