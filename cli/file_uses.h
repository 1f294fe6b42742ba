// Every file of the host's that one run of the program reads or writes, so that no output destroys another of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vshvm::cli {

// What a file holds, as far as its start tells.
enum class Contents : uint8_t {
  Nothing,
  Unknown,
  Snapshot,
  Volume,
  Answers,
  Cases,
  Records, // Other JSON lines, which may be cases with a mistake.
  Trace,
  Page,
  Junit,
  Script,
  Program
};

// A role names a file in messages, as "the script" or "--save". For an input, "-" is standard input.
class FileUses {
public:
  void reads(const std::string &path, std::string role);
  // The same for what an output of that kind may bring up to date, as --save does the snapshot of --load.
  void readsForUpdate(const std::string &path, std::string role, Contents contents);
  void readsFolder(const std::string &path, std::string role);
  void writes(const std::string &path, std::string role, Contents contents);
  void writesVolume(const std::string &path);
  // Any file in it whose name ends so may be replaced or deleted.
  void writesFolder(const std::string &path, std::string role, std::string suffix);
  void writesStandardOutput();
  // Standard input that is data for a script. The user's shell may have led standard output to the same file.
  void passesStandardInput();

  // Throws Failure if an output is also an input or another output, or would replace a file of another kind.
  void check() const;

private:
  enum class Access : uint8_t { Read, Pass, Replace, Stream, Change };
  struct Use {
    std::string path, role;
    Access access;
    Contents contents = Contents::Unknown;
  };
  struct Folder {
    std::string path, role, suffix;
  };

  static bool mayShare(const Use &output, const Use &other);
  void checkShared(const Use &output) const;
  void checkReplaced(const Use &output) const;

  std::vector<Use> uses_;
  std::vector<Folder> readFolders_, writtenFolders_;
};

} // namespace vshvm::cli
