// The files and commands that print and getline have open, by name.
#pragma once

#include "coreutils/awk/array.h"
#include "coreutils/awk/input.h"
#include "coreutils/awk/program.h"
#include "vm/kernel/process.h"

namespace vshvm::awk {

class Redirections {
public:
  explicit Redirections(Process &proc) : proc_(proc) {}

  // Each opens it on first use.
  Result<Writer *> output(std::string_view name, Redirection kind);
  Result<Ref<Input>> input(std::string_view name, Redirection kind);
  // These give what awk's functions do. `how` is "to" or "from" for one side of a coprocess.
  std::optional<int> close(std::string_view name, std::string_view how);
  bool flush(std::string_view name);
  int system(std::string_view command);

  bool isCoprocess(std::string_view name) { return find(kCoprocesses, name); }
  void flushAll();
  // False after a write error, which it reports.
  bool closeAll();
  Ref<Input> standardInput();

private:
  struct Stream : Counted {
    String name;
    std::optional<Writer> writer;
    Ref<Input> input;
    Ref<Process> child;
    size_t serial = 0;
    bool isParked = false; // An output file that was closed to make room, and is opened again on its next use.
  };
  // A name can be open in each of these ways at once.
  enum Table : uint8_t { kFilesOut, kFilesIn, kPipesOut, kPipesIn, kCoprocesses, kTableCount };

  Stream *find(Table table, std::string_view name);
  Stream &add(Table table, Ref<Stream> stream, std::string_view name);
  Result<Stream *> startCommand(Table table, std::string_view command);
  Result<Writer> openFile(std::string_view name, OpenFlags flags);
  int finish(Stream &stream);

  Process &proc_;
  Array places_[kTableCount];   // From a name to its place in streams_.
  Vector<Ref<Stream>> streams_; // Null where one has been closed.
  Vector<size_t> freePlaces_;
  size_t opened_ = 0, filesSinceParking_ = 0;
  Ref<Input> standardInput_;
  bool hadWriteError_ = false;
  bool hasNamedInput_ = false, hasNamedOutput_ = false; // The standard ones, which are in no table.
};

} // namespace vshvm::awk
