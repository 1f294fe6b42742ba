#include "coreutils/common/inputs.h"

#include "text/scan.h"

namespace vshvm {

Args orStandardInput(Args operands) {
  static constexpr std::string_view kStandardInput[] = {"-"};
  return operands.empty() ? kStandardInput : operands;
}

int forEachInput(Process &proc, Args operands, llvm::function_ref<void(Reader &, std::string_view)> use,
                 InputWording wording) {
  int status = 0;
  for (const std::string_view name : orStandardInput(operands)) {
    Result<Reader> input = proc.openInput(name);
    if (input)
      use(*input, name);
    const Error error = input ? input->error() : input.error();
    if (!error)
      continue;
    if (wording == InputWording::Verbose && input)
      status = warnOfFailure(proc, "error reading", name == "-" ? "standard input" : name, error);
    else if (wording == InputWording::Verbose)
      status = proc.warn("cannot open ", quoteName(name), " for reading: ", error.message());
    else if (wording == InputWording::Short)
      status = proc.warn(input ? "" : "cannot open ", name, ": ", error.message());
    else
      status = warnOfFile(proc, name, error);
  }
  return status;
}

Reader openInputOrDie(Process &proc, std::string_view operand, int status) {
  Result<Reader> input = proc.openInput(operand);
  if (!input)
    proc.exit(status * warnOfFile(proc, operand, input.error()));
  return std::move(*input);
}

void dieIfUnreadable(Process &proc, const Reader &input, std::string_view name, int status) {
  if (input.error())
    proc.die(status, quoteIfNeeded(name), ": read error: ", input.error().message());
}

Writer openOutputOrDie(Process &proc, std::string_view path, int status) {
  Result<Writer> output = proc.openWriter(path);
  if (!output)
    proc.exit(status * warnOfFile(proc, path, output.error()));
  return std::move(*output);
}

std::optional<uint64_t> remainingSize(Reader &input) {
  OpenFile *file = input.file();
  if (!file || !file->canRead() || !file->seek(0, Whence::Current))
    return std::nullopt;
  const Stat stat = file->stat();
  if (!stat.isRegular())
    return std::nullopt;
  input.giveBack();
  return stat.size - std::min(stat.size, *file->seek(0, Whence::Current));
}

uint64_t skipInput(Reader &input, uint64_t size) {
  if (const std::optional<uint64_t> remaining = size > 0 ? remainingSize(input) : std::nullopt) {
    size = std::min(size, *remaining);
    return input.file()->seek(static_cast<int64_t>(size), Whence::Current) ? size : 0;
  }
  uint64_t skipped = 0;
  while (skipped < size && !input.atEnd())
    skipped += input.read(std::min<uint64_t>(size - skipped, input.peek().size())).size();
  return skipped;
}

uint64_t copyInput(Reader &input, Writer &output, uint64_t size) {
  uint64_t copied = 0;
  while (copied < size && !output.error() && !input.atEnd()) {
    const Chunk bytes = input.read(std::min<uint64_t>(size - copied, input.peek().size()));
    output.write(bytes);
    copied += bytes.size();
  }
  return copied;
}

uint64_t copyLines(Reader &input, Writer *output, uint64_t count, char terminator) {
  uint64_t copied = 0;
  while (copied < count && !(output && output->error()) && !input.atEnd()) {
    const std::string_view text = input.peek();
    // Counting is much faster than finding each line, but not when few of many are wanted.
    const size_t held = count - copied > 64 ? countByte(text, terminator) : SIZE_MAX;
    size_t end = text.size();
    if (held < count - copied) {
      copied += held;
    } else {
      for (end = 0; copied < count && end < text.size();) {
        const size_t found = text.find(terminator, end);
        copied += found != kNotFound;
        end = found == kNotFound ? text.size() : found + 1;
      }
    }
    if (output && end == text.size()) {
      output->write(input.next());
      continue;
    }
    if (output)
      output->write(text.substr(0, end));
    input.consume(end);
  }
  return copied;
}

NameList::NameList(Process &proc, std::optional<std::string_view> file, Args operands, int failureStatus)
    : names_(operands) {
  if (!file)
    return;
  if (!operands.empty())
    proc.exit(failureStatus * usageError(proc, "extra operand ", quoteName(operands[0]),
                                         "\nfile operands cannot be combined with --files0-from"));
  Result<Reader> input = proc.openInput(*file);
  if (!input)
    proc.die(failureStatus, "cannot open ", quoteName(*file), " for reading: ", input.error().message());
  text_ = input->readAll();
  dieIfUnreadable(proc, *input, *file, failureStatus);
  size_t number = 0;
  for (std::string_view rest = text_.view(); !rest.empty();) {
    proc.work();
    const std::string_view name = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(rest.size(), name.size() + 1));
    ++number;
    if (name.empty())
      hadErrors_ = proc.warn(quoteIfNeeded(*file), ':', number, ": invalid zero-length file name");
    else if (name == "-" && *file == "-")
      hadErrors_ = proc.warn("when reading file names from stdin, no file name of '-' allowed");
    else
      listed_.push_back(name);
  }
  names_ = listed_;
}

} // namespace vshvm
