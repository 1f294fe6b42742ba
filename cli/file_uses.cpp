#include "cli/file_uses.h"

#include "cli/batch/line_reader.h"
#include "host/files/database_guard.h"
#include "host/json_document.h"
#include "host/text.h"
#include "text/paths.h"

#include <algorithm>
#include <sys/stat.h>
#include <unistd.h>

namespace vshvm::cli {
namespace {

constexpr const char *kStandardInput = "/dev/stdin", *kStandardOutput = "/dev/stdout", *kStandardError = "/dev/stderr";

// The same for every name of a file, even before it is made. Empty for a device or a pipe, which holds nothing.
std::string identityOf(const std::string &path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0)
    return resolvePath(path);
  return S_ISREG(file.st_mode) ? joinAll(uint64_t{file.st_dev}, ':', uint64_t{file.st_ino}) : "";
}

Contents contentsOfJsonLines(const std::string &path) {
  LineReader lines(path);
  std::string line;
  while (lines.next(line) && trim(withoutByteOrderMark(line)).empty()) {
  }
  try {
    JsonDocument document;
    const JsonNode &first = document.parse(withoutByteOrderMark(line));
    if (first.find("results") || first.find("error"))
      return Contents::Answers;
    return first.find("script") || first.find("steps") ? Contents::Cases : Contents::Unknown;
  } catch (const InvalidInput &) { // A batch may have been killed in its first answer.
    return line.starts_with(R"({"id":)") && lines.endedInMidLine() ? Contents::Answers : Contents::Unknown;
  }
}

Contents contentsOf(const std::string &path) {
  constexpr std::pair<std::string_view, Contents> kMarks[] = {{"\x89vshvm", Contents::Snapshot},
                                                              {"SQLite format 3", Contents::Volume},
                                                              {R"({"otherData":)", Contents::Trace},
                                                              {"<!doctype html>", Contents::Page},
                                                              {"<?xml", Contents::Junit},
                                                              {"#!", Contents::Script},
                                                              {"\177ELF", Contents::Program}};
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
    return Contents::Nothing;
  if (access(path.c_str(), R_OK) != 0)
    return Contents::Unknown;
  char buffer[256];
  const std::string_view start = withoutByteOrderMark({buffer, HostInput(path).read(buffer, sizeof buffer)});
  for (const auto &[mark, contents] : kMarks)
    if (start.starts_with(mark))
      return contents;
  if (path.ends_with(".sh") || path.ends_with(".bash"))
    return Contents::Script;
  const Contents contents = trim(start).starts_with('{') ? contentsOfJsonLines(path) : Contents::Unknown;
  return contents == Contents::Unknown && path.ends_with(".jsonl") ? Contents::Records : contents;
}

// Empty for what nobody would give to the program as an input.
std::string_view nameOfInput(Contents contents) {
  switch (contents) {
  case Contents::Snapshot: return "a snapshot";
  case Contents::Volume: return "a volume or another database";
  case Contents::Answers: return "answers";
  case Contents::Cases: return "cases";
  case Contents::Records: return "lines that are not answers";
  case Contents::Script: return "a script";
  case Contents::Program: return "a program or a plugin";
  default: return "";
  }
}

bool isInside(const std::string &path, const std::string &folder) {
  return isWithin(resolvePath(folder), resolvePath(path));
}

} // namespace

void FileUses::reads(const std::string &path, std::string role) {
  readsForUpdate(path, std::move(role), Contents::Unknown);
}

void FileUses::readsForUpdate(const std::string &path, std::string role, Contents contents) {
  uses_.push_back({path == "-" ? kStandardInput : path, std::move(role), Access::Read, contents});
}

void FileUses::readsFolder(const std::string &path, std::string role) {
  readFolders_.push_back({path, std::move(role)});
}

void FileUses::writes(const std::string &path, std::string role, Contents contents) {
  uses_.push_back({path, std::move(role), standardStreamNamed(path) ? Access::Stream : Access::Replace, contents});
}

void FileUses::writesVolume(const std::string &path) {
  uses_.push_back({path, "the volume", Access::Change});
  const std::string real = resolvePath(path);
  for (const char *suffix : kLogSuffixes)
    uses_.push_back({real + suffix, "a part of the volume", Access::Change});
}

void FileUses::writesFolder(const std::string &path, std::string role, std::string suffix) {
  writtenFolders_.push_back({path, std::move(role), std::move(suffix)});
}

void FileUses::writesStandardOutput() { uses_.push_back({kStandardOutput, "standard output", Access::Stream}); }
void FileUses::passesStandardInput() { uses_.push_back({kStandardInput, "standard input", Access::Pass}); }

bool FileUses::mayShare(const Use &output, const Use &other) {
  if (output.access == Access::Stream)
    return other.access == Access::Stream || other.access == Access::Pass;
  return output.access == Access::Replace && other.access == Access::Read && other.contents == output.contents;
}

// An option whose value was forgotten takes the next word, which was meant as an input.
void FileUses::checkReplaced(const Use &output) const {
  const Contents old = contentsOf(output.path);
  if (old == Contents::Nothing || old == output.contents)
    return;
  const std::string advice = joinAll(", so ", output.role, " needs another file; to replace it, delete it first");
  if (!nameOfInput(old).empty())
    throw Failure(joinAll(output.path, " holds ", nameOfInput(old), advice));
  for (const Folder &folder : readFolders_)
    if (isInside(output.path, folder.path))
      throw Failure(joinAll(output.path, " is among the files of ", folder.role, advice));
}

void FileUses::checkShared(const Use &output) const {
  const std::string identity = identityOf(output.path);
  if (identity.empty())
    return;
  for (const Use &other : uses_) {
    if (&other == &output || mayShare(output, other) || identityOf(other.path) != identity)
      continue;
    throw Failure(joinAll(output.access == Access::Stream ? other.path : output.path, " holds ", other.role, ", so ",
                          output.role, " needs another file"));
  }
}

void FileUses::check() const {
  for (const Use &use : uses_) {
    for (const Folder &folder : writtenFolders_)
      if (resolvePath(use.path).ends_with(folder.suffix) && isInside(use.path, folder.path))
        throw Failure(joinAll(use.path, " is ", use.role, ", so it cannot be among the files of ", folder.role));
    if (use.access != Access::Read && use.access != Access::Pass)
      checkShared(use);
  }
  checkShared({kStandardError, "standard error", Access::Stream});
  for (const Use &use : uses_)
    if (use.access == Access::Replace)
      checkReplaced(use);
}

} // namespace vshvm::cli
