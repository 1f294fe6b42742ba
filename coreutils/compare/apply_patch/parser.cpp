#include "coreutils/compare/apply_patch/envelope.h"
#include "text/prefix.h"

namespace vshvm::envelope {
namespace {

using Action = FileEdit::Action;

// Models sometimes write the header of a unified diff, whose numbers are seldom right and whose heading may be cut.
bool isUnifiedRange(std::string_view header) {
  const std::string_view numbers = header.substr(0, header.find("@@"));
  return header.starts_with('-') && contains(numbers, '+') && numbers.size() < header.size() &&
         numbers.find_first_not_of("0123456789-+, ") == kNotFound;
}

class Parser {
public:
  explicit Parser(Process &proc) : proc_(proc) {}

  Vector<FileEdit> parse(std::string_view text) {
    const Vector<std::string_view> lines = split(trim(text), '\n');
    if (lines.empty() || trim(lines.front()) != "*** Begin Patch")
      proc_.die(1, "the first line of the patch must be '*** Begin Patch'");
    if (lines.size() < 2 || trim(lines.back()) != "*** End Patch")
      proc_.die(1, "the last line of the patch must be '*** End Patch'");
    for (lineNumber_ = 2; lineNumber_ < lines.size(); ++lineNumber_) {
      proc_.work(1);
      const std::string_view line = lines[lineNumber_ - 1];
      readLine(line.substr(0, line.size() - line.ends_with('\r')));
    }
    endFile();
    if (edits_.empty())
      proc_.die(1, "the patch names no file");
    return std::move(edits_);
  }

private:
  [[noreturn]] void fail(std::string_view problem) { proc_.die(1, "line ", lineNumber_, " of the patch: ", problem); }

  void readLine(std::string_view line) {
    if (takePrefix(line, "*** Add File:"))
      beginFile(Action::Add, line);
    else if (takePrefix(line, "*** Update File:"))
      beginFile(Action::Update, line);
    else if (takePrefix(line, "*** Delete File:"))
      beginFile(Action::Delete, line);
    else if (!edits_.empty() && edits_.back().action == Action::Update)
      readUpdateLine(edits_.back(), line);
    else if (!edits_.empty() && edits_.back().action == Action::Add)
      readAddedLine(edits_.back(), line);
    else if (!line.empty())
      fail("expected '*** Add File: PATH', '*** Update File: PATH' or '*** Delete File: PATH'");
  }

  std::string_view pathIn(std::string_view text) {
    if (trim(text).empty())
      fail("the path is missing");
    return trim(text);
  }

  void beginFile(Action action, std::string_view path) {
    endFile();
    edits_.push_back({action, pathIn(path)});
  }

  // Blank lines between one file and the next belong to neither.
  void endFile() {
    blankLines_ = 0;
    if (edits_.empty() || edits_.back().action != Action::Update)
      return;
    const FileEdit &edit = edits_.back();
    if (edit.hunks.empty() ? edit.newPath.empty() : edit.hunks.back().lines.empty())
      fail(concat("the update of ", edit.path, " ends before it changes anything"));
  }

  void readAddedLine(FileEdit &edit, std::string_view line) {
    if (line.empty())
      return void(++blankLines_);
    if (blankLines_ > 0 || !takePrefix(line, '+'))
      fail("each line of a new file must start with +, even an empty one");
    lastHunk(edit).lines.push_back({'+', line});
  }

  void readUpdateLine(FileEdit &edit, std::string_view line) {
    if (line.empty())
      return void(++blankLines_);
    if (edit.hunks.empty() && takePrefix(line, "*** Move to:")) {
      edit.newPath = pathIn(line);
    } else if (takePrefix(line, "@@")) {
      if (!lastHunk(edit).lines.empty())
        edit.hunks.emplace_back();
      if (takePrefix(line, ' ') && !trim(line).empty() && !isUnifiedRange(line))
        edit.hunks.back().anchors.push_back(line);
    } else if (trim(line) == "*** End of File") {
      lastHunk(edit).isAtEnd = true;
    } else if (contains(" -+", line.front())) {
      if (!edit.hunks.empty() && edit.hunks.back().lines.empty())
        edit.hunks.back().blankLinesBefore = blankLines_;
      Vector<Hunk::Line> &lines = lastHunk(edit).lines;
      lines.insert(lines.end(), lines.empty() ? 0 : blankLines_, {' ', ""}); // Their space is often left out.
      lines.push_back({line.front(), line.substr(1)});
    } else {
      fail("each line of a hunk must start with a space, - or +");
    }
    blankLines_ = 0;
  }

  static Hunk &lastHunk(FileEdit &edit) { return edit.hunks.empty() ? edit.hunks.emplace_back() : edit.hunks.back(); }

  Process &proc_;
  Vector<FileEdit> edits_;
  size_t lineNumber_ = 0, blankLines_ = 0;
};

} // namespace

Vector<FileEdit> parse(Process &proc, std::string_view text) { return Parser(proc).parse(text); }

} // namespace vshvm::envelope
