// The formats of ls.
#pragma once

#include "coreutils/files/ls/dired.h"
#include "coreutils/files/ls/names.h"
#include "text/time/time.h"

namespace vshvm {

class LsLayout {
public:
  LsLayout(Process &proc, const LsOptions &options, NameStyle &names);

  // Makes the columns wide enough for these too, until the next write.
  void measure(std::span<const LsEntry> entries);
  void writeHeading(std::string_view path, std::string_view url, bool isFirst);
  void writeTotal(std::span<const LsEntry> entries);
  void write(std::span<const LsEntry *const> entries);
  void finish();

private:
  struct Widths {
    size_t inode = 0, blocks = 0, links = 0, owner = 0, size = 0;
  };

  void chooseTimeFormats();
  String blocksOf(const LsEntry &entry) const;
  String sizeOf(const LsEntry &entry) const;
  std::string_view timeOf(const LsEntry &entry);
  void writeNumbers(const LsEntry &entry);
  void writeLong(const LsEntry &entry);
  void indexForDired(const LsEntry &entry, size_t timeSize);
  void writeShort(const LsEntry &entry);
  size_t shortWidthOf(const LsEntry &entry) const;
  void writeSeparated(std::span<const LsEntry *const> entries, char separator);
  void writeColumns(std::span<const LsEntry *const> entries);
  void indent(size_t from, size_t to);

  Process &proc_;
  Writer &out_;
  const LsOptions &options_;
  NameStyle &names_;
  SizeUnit blockUnit_{1024}, sizeUnit_;
  Widths widths_;
  DiredIndex dired_;

  TimeZone zone_;
  Nanoseconds now_ = 0;
  std::string_view oldFormat_ = "%b %e  %Y", recentFormat_ = "%b %e %H:%M";
  std::optional<Nanoseconds> shownTime_; // Neighbours often have the same.
  String timeText_;
};

} // namespace vshvm
