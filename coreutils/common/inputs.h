// The loop over a command's input files.
#pragma once

#include "coreutils/common/arguments.h"

namespace vshvm {

enum class InputWording : uint8_t {
  Plain,   // cat: FILE: reason
  Verbose, // head: cannot open 'FILE' for reading: reason; head: error reading 'FILE': reason
  Short,   // rev: cannot open FILE: reason
};

// The operands, or "-" if there are none.
Args orStandardInput(Args operands);

// Opens each operand in turn, with "-" or no operand for standard input. It reports those that cannot be opened or
// read and carries on. Returns 1 if there were any, and otherwise 0.
int forEachInput(Process &proc, Args operands, llvm::function_ref<void(Reader &input, std::string_view name)> use,
                 InputWording wording = InputWording::Plain);

// "NAME: FILE: reason" and the end of the command, if it cannot be opened.
Reader openInputOrDie(Process &proc, std::string_view operand, int status = 1);
// After reading: a read error looks like the end of input, and must not pass for it.
void dieIfUnreadable(Process &proc, const Reader &input, std::string_view name, int status = 1);
Writer openOutputOrDie(Process &proc, std::string_view path, int status = 1);

// Moves forward, by seeking if it can. Returns how far it got before the end.
uint64_t skipInput(Reader &input, uint64_t size);
// Passes on up to `size` bytes without copying them, and returns how many there were.
uint64_t copyInput(Reader &input, Writer &output, uint64_t size = UINT64_MAX);
// The same for lines.
uint64_t copyLines(Reader &input, Writer *output, uint64_t count, char terminator);
// What is left to read, if the input is a regular file.
std::optional<uint64_t> remainingSize(Reader &input);

// For --files0-from: the operands in a file of NUL-terminated names.
class NameList {
public:
  // `operands` are those on the command line, which stand if there is no such file.
  NameList(Process &proc, std::optional<std::string_view> file, Args operands, int failureStatus = 1);
  Args names() const { return names_; }
  bool hadErrors() const { return hadErrors_; }

private:
  Chunk text_;
  Vector<std::string_view> listed_;
  Args names_;
  bool hadErrors_ = false;
};

} // namespace vshvm
