// The commands that reach files and the shell.
#include "coreutils/common/lines.h"
#include "coreutils/text/ed/editor.h"
#include "text/scan.h"

namespace vshvm::ed {
namespace {

constexpr std::string_view kNoFileName = "No current filename";

// The name of a file is kept as it was typed, and a backslash in it escapes the next byte.
String withoutEscapes(std::string_view name) {
  String plain;
  for (size_t index = 0; index < name.size(); ++index) {
    index += name[index] == '\\';
    plain += name.substr(index, 1);
  }
  return plain;
}

} // namespace

void Editor::checkAllowed(std::string_view name) const {
  if (options_.isRestricted && name.starts_with('!'))
    fail("Shell access restricted");
  if (options_.isRestricted && (name == ".." || contains(name, '/')))
    fail("Directory access restricted");
}

// With ! in front. It is shown if something was put into it.
String Editor::takeShellCommand() {
  checkAllowed("!");
  if (!isInGlobal_)
    takeContinuations(false);
  std::string_view text = takeLine();
  String command = "!";
  bool isExpanded = text.starts_with('!');
  if (isExpanded) {
    if (lastShellCommand_.empty() || (options_.isTraditional && lastShellCommand_ == "!"))
      fail("No previous command");
    command = lastShellCommand_;
    text.remove_prefix(1);
  }
  for (size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '%') {
      if (fileName_.empty())
        fail(kNoFileName);
      proc_.work(fileName_.size());
      command += withoutEscapes(fileName_);
      isExpanded = true;
    } else if (text[index] == '\\' && index + 1 < text.size()) {
      ++index;
      append(command, text[index] == '%' ? "" : "\\", text[index]);
    } else {
      command += text[index];
    }
  }
  lastShellCommand_ = command;
  if (isExpanded)
    proc_.out().writeLine(std::string_view(command).substr(1));
  return command;
}

// Empty if there is none, and the usual one will do.
String Editor::takeFileName(bool needsOne) {
  if (!isSpace(peek()))
    fail("Unexpected command suffix");
  skipBlanks();
  if (take('!'))
    return takeShellCommand();
  if (!isInGlobal_)
    takeContinuations(false);
  String name(takeLine());
  if (name.empty() && fileName_.empty() && needsOne)
    fail(kNoFileName);
  checkAllowed(name);
  return name;
}

void Editor::failOnFile(std::string_view name, Error error, std::string_view reason) {
  if (!options_.isQuiet)
    proc_.printError(withoutEscapes(name), ": ", error ? error.message() : "Success", '\n');
  throw Mistake{String(reason), reason.starts_with("Cannot open") ? error.code() : 0};
}

Ref<Process> Editor::startShell(std::string_view command, int descriptor, Ref<OpenFile> file) {
  Ref<Process> child = proc_.fork();
  if (file)
    child->setDescriptor(descriptor, std::move(file));
  const std::string_view argv[] = {"/bin/sh", "-c", command.substr(1)};
  if (proc_.spawn(*child, argv))
    fail("Can't create shell process");
  return child;
}

void Editor::readFile(std::string_view name, LineNumber after) {
  Result<Reader> input = Reader();
  Ref<Process> child;
  if (name.starts_with('!')) {
    PipeEnds ends = proc_.makePipe();
    child = startShell(name, kStdout, std::move(ends.writing));
    input = Reader(proc_, std::move(ends.reading));
  } else {
    input = proc_.openReader(withoutEscapes(name));
  }
  if (!input)
    failOnFile(name, input.error(), "Cannot open input file");
  const Chunk bytes = input->readAll();
  const bool hasChildFailed = child && proc_.wait(*child).forShell() != 0;
  if (input->error())
    failOnFile(name, input->error(), "Cannot read input file");

  const bool isAtEnd = after == buffer_.size(), wasUnterminated = endsWithoutNewline();
  const bool lacksNewline = !bytes.empty() && !bytes.view().ends_with('\n');
  isBinary_ = isBinary_ || contains(bytes.view(), '\0');
  Vector<Chunk> lines;
  lines.reserve(countByte(bytes.view(), '\n') + 1);
  uint64_t size = bytes.size() + (lacksNewline && !(isBinary_ && isAtEnd));
  forEachLine(bytes.view(), '\n', [&](std::string_view line) {
    proc_.work(2);
    const bool strips = options_.stripsReturns && line.ends_with('\r') && line.end() != bytes.view().end();
    size -= strips;
    lines.emplace_back(bytes.block(), line.substr(0, line.size() - strips));
  });
  insert(after, std::move(lines));
  if (after > 0 && isAtEnd && !bytes.empty() && wasUnterminated)
    proc_.out().write("Newline inserted\n");
  else if (lacksNewline && !(isBinary_ && isAtEnd))
    proc_.out().write("Newline appended\n");
  if (isAtEnd && isBinary_ && (lacksNewline || bytes.empty()) && buffer_.size() > 0)
    unterminated_ = buffer_.handleOf(buffer_.size());
  if (hasChildFailed)
    failOnFile(name, {}, "Cannot close input file");
  if (!options_.isScripted)
    proc_.out().print(size, '\n');
}

void Editor::writeFile(std::string_view name, Range lines, bool appends) {
  Result<Writer> output = Writer();
  Ref<Process> child;
  proc_.out().flush();
  if (name.starts_with('!')) {
    PipeEnds ends = proc_.makePipe();
    child = startShell(name, kStdin, std::move(ends.reading));
    output = Writer(proc_, std::move(ends.writing));
  } else {
    output = proc_.openWriter(withoutEscapes(name), appends ? kOpenExtend : kOpenReplace);
  }
  if (!output)
    failOnFile(name, output.error(), "Cannot open output file");
  const LineNumber bareLine = isBinary_ && endsWithoutNewline() ? buffer_.size() : 0;
  uint64_t size = 0;
  LineNumber line = lines.first;
  buffer_.forEach(lines.first, lines.last, [&](const Chunk &text, Buffer::Handle) {
    const bool isBare = line++ == bareLine;
    if (isBare)
      output->write(text);
    else
      writeLine(*output, text.view(), '\n');
    size += text.size() + !isBare;
  });
  const Error error = output->flush();
  output = Writer();
  if ((child && proc_.wait(*child).forShell() != 0) || error)
    failOnFile(name, error, "Cannot close output file");
  if (!options_.isScripted)
    proc_.out().print(size, '\n');
}

void Editor::edit(std::string_view name) {
  buffer_ = Buffer();
  std::fill(std::begin(marks_), std::end(marks_), Buffer::Handle());
  unterminated_ = {};
  cut_.clear();
  current_ = 0;
  isBinary_ = false;
  isModified_ = false;
  endsGlobal_ = true;
  readFile(name, 0);
  buffer_.startChange();
  isModified_ = false;
}

void Editor::checkSaved() const {
  if (isModified_ && !hasWarned_)
    fail(kModified);
}

void Editor::quit(bool checks) {
  if (checks)
    checkSaved();
  hasQuit_ = true;
}

void Editor::runWrite(bool appends) {
  const char ending = peek();
  const bool quits = take('q') || take('Q');
  const String name = takeFileName();
  const Range lines = addressCount_ == 0 && buffer_.size() == 0 ? Range{1, 0} : wholeRange();
  if (fileName_.empty() && !name.starts_with('!'))
    fileName_ = name;
  writeFile(name.empty() ? fileName_ : name, lines, appends);
  if (lines.last - lines.first + 1 == buffer_.size() && !name.starts_with('!'))
    isModified_ = false;
  if (quits)
    quit(ending == 'q');
}

bool Editor::runFileCommand(char letter) {
  if (letter == 'w' || letter == 'W') {
    runWrite(letter == 'W');
    return true;
  }
  if (letter == 'r') {
    const String name = takeFileName();
    if (fileName_.empty() && !name.starts_with('!'))
      fileName_ = name;
    startChange();
    readFile(name.empty() ? fileName_ : name, std::min(lastAddress(buffer_.size()), buffer_.size()));
    return true;
  }
  if (!contains("eEfqQ!", letter))
    return false;
  if (letter == 'e')
    checkSaved();
  refuseAddresses();
  if (letter == 'q' || letter == 'Q') {
    takeSuffixes();
    quit(letter == 'q');
    return true;
  }
  if (letter == '!') {
    proc_.wait(*startShell(takeShellCommand(), kStdin, {}));
    if (!options_.isScripted)
      proc_.out().write("!\n");
    return true;
  }
  const String name = takeFileName(letter != 'f' || !options_.isTraditional);
  if (letter == 'f' && name.starts_with('!'))
    fail("Invalid redirection");
  if (!name.empty() && !name.starts_with('!'))
    fileName_ = name;
  if (letter == 'f')
    proc_.out().writeLine(withoutEscapes(fileName_));
  else
    edit(name.empty() ? fileName_ : name);
  return true;
}

} // namespace vshvm::ed
