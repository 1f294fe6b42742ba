// Takes things out of the destination, into a backup if that is asked for.
#pragma once

#include "coreutils/files/rsync/report.h"

namespace vshvm::rsync {

class Remover {
public:
  // `root` is the destination, with a slash after it.
  Remover(Process &proc, const Options &options, const FileList &list, Filters &filters, Report &report,
          std::string_view root)
      : proc_(proc), options_(options), list_(list), filters_(filters), report_(report), root_(root) {}

  // What the directory's copy has and the source lacks. With --delete-delay, finish() removes it.
  void removeExtraneous(const Entry &directory);
  void finish();
  // For a `kind` of file to take the name. It reports a failure.
  bool makeWay(std::string_view name, FileType type, std::string_view kind);
  // Keeps the file under another name as well, so that it can be replaced at one stroke. It reports a failure.
  bool backUp(std::string_view name, bool copies = false);

private:
  struct Found {
    String name;
    FileType type;
  };

  // In the order of deleting. `isAll` becomes false if a rule protects something.
  Vector<Found> listRemovable(std::string_view name, bool isDoomed, bool &isAll);
  bool removeTree(const Found &file);
  bool empty(std::string_view name, bool recurses);
  bool removeOne(std::string_view name, FileType type, bool isCounted);
  Error makeBackupDirectories(std::string_view directory, std::string_view name);
  String pathOf(std::string_view name) const { return concat(root_, name); }

  Process &proc_;
  const Options &options_;
  const FileList &list_;
  Filters &filters_;
  Report &report_;
  const String root_;
  Vector<Found> delayed_;
  bool hasExplainedGaps_ = false;
};

} // namespace vshvm::rsync
