// Finds each hunk in a file, and makes the new text. Lines that stay keep their bytes.
#include "base/hash.h"
#include "coreutils/compare/apply_patch/envelope.h"
#include "coreutils/compare/text_lines.h"

namespace vshvm::envelope {
namespace {

std::string_view withoutLineEnd(std::string_view line) {
  line = withoutNewline(line);
  return line.substr(0, line.size() - line.ends_with('\r'));
}

std::string_view withoutTrailingSpace(std::string_view line) {
  return line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
}

// Models get blanks wrong, so a looser match counts where there is no stricter one.
constexpr std::string_view (*kComparedParts[])(std::string_view) = {withoutLineEnd, withoutTrailingSpace, trim};

class Editor {
public:
  Editor(Process &proc, std::string_view path, std::string_view original) : proc_(proc), path_(path) {
    appendLines(lines_, original);
    lineEnd_ = !lines_.empty() && lines_.front().ends_with("\r\n") ? "\r\n" : "\n";
    for (const std::string_view line : lines_) {
      proc.work(4 + line.size() / 64);
      index_.emplace_back(hashBytes(trim(line)), index_.size());
    }
    std::sort(index_.begin(), index_.end(), [&](const IndexEntry &left, const IndexEntry &right) {
      proc.work();
      return left < right;
    });
  }

  void apply(const Hunk &hunk) {
    Lines wanted;
    for (const Hunk::Line &line : hunk.lines)
      if (line.mark != '+')
        wanted.push_back(line.text);
    keepUpTo(placeOf(hunk, wanted));
    for (const Hunk::Line &line : hunk.lines) {
      if (line.mark == '+')
        add(concat(line.text, lineEnd_));
      else if (line.mark == ' ')
        add(lines_[next_++]);
      else
        ++next_;
    }
  }

  String finish() {
    keepUpTo(lines_.size());
    if (!lines_.empty() && !lines_.back().ends_with('\n') && text_.ends_with(lineEnd_))
      text_.resize(text_.size() - lineEnd_.size());
    return std::move(text_);
  }

private:
  using IndexEntry = std::pair<uint64_t, size_t>; // The hash of a line without its blanks, and its number.

  size_t placeOf(const Hunk &hunk, const Lines &wanted) {
    size_t from = next_;
    for (const std::string_view anchor : hunk.anchors) {
      // Several hunks may name the one function that they are in.
      if (const std::optional<size_t> found = find({&anchor, 1}, from))
        from = *found + 1;
      else if (!find({&anchor, 1}, 0))
        proc_.die(1, path_, ": cannot find the line '", anchor, "' of an @@ header");
    }
    if (hunk.blankLinesBefore > 0 && !hunk.isAtEnd) {
      Lines padded(hunk.blankLinesBefore, "");
      padded.insert(padded.end(), wanted.begin(), wanted.end());
      if (const std::optional<size_t> found = find(padded, from))
        return *found + hunk.blankLinesBefore;
    }
    if (wanted.empty())
      return hunk.anchors.empty() || hunk.isAtEnd ? lines_.size() : from;
    std::optional<size_t> found;
    if (hunk.isAtEnd && from + wanted.size() <= lines_.size())
      found = find(wanted, lines_.size() - wanted.size());
    if (!found)
      found = find(wanted, from);
    if (!found && from > next_) // The hunk may start with the line that its header names.
      found = find(wanted, from - 1);
    if (found)
      return *found;
    proc_.warn(path_, ": cannot find these lines", from > 0 ? concat(" after line ", from) : "", ':');
    for (const std::string_view line : wanted)
      proc_.printError(line, '\n');
    proc_.exit(1);
  }

  // Only the places where the longest wanted line fits loosely are tried, so a hunk need not read the whole file.
  std::optional<size_t> find(Args wanted, size_t from) {
    const auto longest = std::max_element(
        wanted.begin(), wanted.end(), [](auto first, auto second) { return trim(first).size() < trim(second).size(); });
    const auto before = static_cast<size_t>(longest - wanted.begin());
    const uint64_t hash = hashBytes(trim(*longest));
    const auto first = std::lower_bound(index_.begin(), index_.end(), IndexEntry(hash, from + before));
    for (const auto partOf : kComparedParts) {
      const auto areAlike = [&](std::string_view left, std::string_view right) {
        proc_.work(1 + (left.size() + right.size()) / 64);
        return partOf(left) == partOf(right);
      };
      for (auto entry = first; entry != index_.end() && entry->first == hash; ++entry) {
        const size_t start = entry->second - before;
        if (start + wanted.size() > lines_.size())
          break;
        if (std::equal(wanted.begin(), wanted.end(), &lines_[start], areAlike))
          return start;
      }
    }
    return std::nullopt;
  }

  void keepUpTo(size_t end) {
    while (next_ < end)
      add(lines_[next_++]);
  }

  void add(std::string_view line) {
    proc_.work(1 + line.size() / 64);
    if (!text_.empty() && !text_.ends_with('\n'))
      text_ += lineEnd_;
    text_ += line;
  }

  Process &proc_;
  const std::string_view path_;
  Lines lines_;
  Vector<IndexEntry> index_;
  std::string_view lineEnd_;
  size_t next_ = 0; // The first line that is neither kept nor dropped yet.
  String text_;
};

} // namespace

String applyHunks(Process &proc, const FileEdit &edit, std::string_view original) {
  Editor editor(proc, edit.path, original);
  for (const Hunk &hunk : edit.hunks)
    editor.apply(hunk);
  return editor.finish();
}

} // namespace vshvm::envelope
