// All that rsync says, and its exit status.
#pragma once

#include "coreutils/common/local_clock.h"
#include "coreutils/files/rsync/file_list.h"

namespace vshvm::rsync {

enum class Failure : uint8_t { Usage = 1, Selection = 3, Unsupported = 4, FileIo = 11 };
// Writes the message, which may be empty, and the line that every failure ends in.
[[noreturn]] void fail(Process &proc, Failure failure, std::string_view message);
// As "No such file or directory (2)".
String describe(Error error);
// As `rsync: [SIDE] ACTION "/PATH" failed: reason (2)`.
String describeFailure(Process &proc, std::string_view side, std::string_view action, std::string_view path,
                       Error error);
String absolutePath(Process &proc, std::string_view path);

// What happens to one file, as --itemize-changes spells it.
struct Change {
  char kind = '.'; // > if it is sent, c if it is made in place, and h for a hard link.
  bool isNew = false, value = false, size = false, time = false, mode = false, user = false, group = false;
  std::string_view sameAs = {}; // For a hard link.

  bool isSignificant() const { return kind == '>' || isNew || value || size || time || mode || user || group; }
};

class Report {
public:
  Report(Process &proc, const Options &options);

  template <class... Parts> void note(const Parts &...parts) {
    const String line = concat(parts...);
    show(line);
    log(line);
  }
  // As rsync::fail, and in the log too.
  [[noreturn]] void fail(Failure failure, std::string_view message);
  // The transfer goes on, and ends with status 23.
  void error(std::string_view message);
  void error(std::string_view side, std::string_view action, std::string_view path, Error cause) {
    error(describeFailure(proc_, side, action, path, cause));
  }

  void vanished(std::string_view path);

  bool namesFiles() const { return nameLevel_ > 0 || itemizes_; }
  bool listsIncrementally() const;
  void startList();
  void endList(const FileList &list);
  void listOnly(const Entry &entry);
  void visited() { ++visited_; }
  void changed(const Entry &entry, const Change &change);
  void deleted(std::string_view name, FileType type);
  // False once --max-delete is reached.
  bool allowsDeletion();
  // Gives the status.
  int finish();

private:
  struct Counts {
    uint64_t byType[5] = {}; // In the order in which they are shown.
    uint64_t total = 0;
    void add(FileType type);
  };

  void show(std::string_view line);
  void log(std::string_view line);
  void complain(std::string_view line);
  String timeText(std::string_view format, Nanoseconds time) const;
  String printable(std::string_view text) const;
  String number(uint64_t value) const;
  String decimal(double value, bool scales) const;
  String itemize(const Entry &entry, const Change &change) const;
  String formatted(std::string_view format, const Entry &entry, std::string_view items, std::string_view sameAs);
  void printProgress(uint64_t bytes, uint64_t whole);
  void printCounts(std::string_view label, const Counts &counts);
  void printStatistics(uint64_t sent, uint64_t received);

  Process &proc_;
  const Options &options_;
  const int nameLevel_, listLevel_, progressLevel_;
  const std::string_view format_;
  const bool itemizes_;
  const Nanoseconds start_;
  const LocalClock clock_{proc_};
  std::optional<Writer> log_;
  Counts listed_, created_, deleted_;
  uint64_t visited_ = 0, sentFiles_ = 0, totalBytes_ = 0, sentBytes_ = 0, listBytes_ = 0, refusedDeletions_ = 0;
  bool hasErrors_ = false, hasVanished_ = false;
};

} // namespace vshvm::rsync
