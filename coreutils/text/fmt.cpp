#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"

namespace vshvm {
namespace {

struct FmtOptions {
  bool keepsCrown = false, onlySplits = false, isTagged = false, isUniform = false;
  std::string_view prefix;
  std::optional<std::string_view> width, goal;
};

constexpr Option kOptions[] = {
    flag<&FmtOptions::keepsCrown>('c', "crown-margin", "indent a paragraph as its first two lines are"),
    value<&FmtOptions::prefix>('p', "prefix", "TEXT", "fill only lines that start with TEXT, keeping it"),
    flag<&FmtOptions::onlySplits>('s', "split-only", "break long lines, but join none"),
    flag<&FmtOptions::isTagged>('t', "tagged-paragraph", "as -c, where the two differ"),
    flag<&FmtOptions::isUniform>('u', "uniform-spacing", "put one space after a word and two after a sentence"),
    value<&FmtOptions::width>('w', "width", "WIDTH", "how wide lines may be, by default 75"),
    value<&FmtOptions::width>(Option::kDigits, "", "", ""),
    value<&FmtOptions::goal>('g', "goal", "WIDTH", "how wide they should be, by default 93% of that"),
};

struct Word {
  uint32_t start, length;
  int64_t space = 0;
  bool opens = false, endsInPunctuation = false, endsInStop = false, endsSentence = false;
  // The best way to set the rest of the paragraph, if a line starts here.
  int64_t cost = 0, lineWidth = 0;
  size_t nextLine = 0;
};

// Chooses the breaks with the least cost over a whole paragraph, with the weights that GNU fmt has.
class LineBreaker {
public:
  LineBreaker(int64_t width, int64_t goal) : width_(width), goal_(goal) {}

  void choose(Vector<Word> &words, int64_t firstIndent, int64_t otherIndent, int64_t previousWidth) const {
    const size_t count = words.size();
    for (size_t start = count; start-- > 0;) {
      Word &first = words[start];
      int64_t best = INT64_MAX, width = (start == 0 ? firstIndent : otherIndent) + first.length;
      size_t bestNext = count;
      int64_t bestWidth = 0;
      for (size_t next = start + 1;; ++next) {
        int64_t cost = start == 0 && previousWidth > 0 ? raggedness(width - previousWidth) : 0;
        if (next < count)
          cost += words[next].cost + 2 * raggedness(goal_ - width) +
                  (words[next].nextLine < count ? raggedness(width - words[next].lineWidth) : 0);
        const bool isBetter = cost < best;
        best = isBetter ? cost : best;
        bestNext = isBetter ? next : bestNext;
        bestWidth = isBetter ? width : bestWidth;
        if (next == count || (width += words[next - 1].space + words[next].length) >= width_)
          break;
      }
      first.nextLine = bestNext;
      first.lineWidth = bestWidth;
      first.cost = best + costOfBreakBefore(words, start);
    }
  }

private:
  static constexpr int64_t kLine = 4900, kWidow = 40000, kOrphan = 22500, kAfterSentence = -2500,
                           kAfterAbbreviation = 360000, kAtPunctuation = -1600;

  static int64_t raggedness(int64_t difference) {
    const int64_t bounded = static_cast<int32_t>(difference << 8) >> 8; // Absurd widths wrap, and cannot overflow.
    return 50 * bounded * bounded;
  }

  static int64_t costOfBreakBefore(const Vector<Word> &words, size_t index) {
    const Word &word = words[index];
    const int64_t cost = kLine + (word.opens ? kAtPunctuation : word.endsSentence ? kOrphan / (word.length + 2) : 0);
    if (index == 0)
      return cost;
    const Word &before = words[index - 1];
    if (before.endsInStop)
      return cost + (before.endsSentence ? kAfterSentence : kAfterAbbreviation);
    if (before.endsInPunctuation)
      return cost + kAtPunctuation;
    return cost + (index > 1 && words[index - 2].endsSentence ? kWidow / (before.length + 2) : 0);
  }

  const int64_t width_, goal_;
};

class Filler {
public:
  Filler(Process &proc, const FmtOptions &options, const LineBreaker &breaker, Reader &input)
      : proc_(proc), out_(proc.out()), options_(options), breaker_(breaker), input_(input), prefix_(options.prefix) {
    prefixLead_ = static_cast<int64_t>(std::min(prefix_.find_first_not_of(' '), prefix_.size()));
    prefix_.remove_prefix(prefixLead_);
    prefixWidth_ = static_cast<int64_t>(prefix_.size());
    prefix_ = prefix_.substr(0, prefix_.find_last_not_of(' ') + 1);
  }

  void run() {
    for (readLine(); hasLine_;) {
      if (isFillable() && margin_ >= prefixLead_)
        fillParagraph();
      else
        copyLine();
    }
  }

private:
  // A long paragraph is set a part at a time, where GNU fmt does, since that moves the breaks.
  static constexpr size_t kMostWords = 998, kMostBytes = 5000;

  void skipBlanks() {
    for (; !line_.empty() && isBlank(line_[0]); line_.remove_prefix(1)) {
      usesTabs_ |= line_[0] == '\t';
      column_ = line_[0] == '\t' ? column_ + 8 - column_ % 8 : column_ + 1;
    }
  }

  void readLine() {
    hasLine_ = input_.readLine(line_);
    column_ = 0;
    skipBlanks();
    margin_ = prefix_.empty() ? std::min(prefixLead_, column_) : column_;
    for (matched_ = 0; matched_ < prefix_.size() && line_.starts_with(prefix_[matched_]); ++matched_, ++column_)
      line_.remove_prefix(1);
    if (matched_ == prefix_.size())
      skipBlanks();
  }

  bool isFillable() const {
    return hasLine_ && !line_.empty() && matched_ == prefix_.size() && column_ >= margin_ + prefixWidth_;
  }
  bool continues() const { return isFillable() && margin_ == paragraphMargin_; }

  void writeSpace(int64_t count) {
    const int64_t target = written_ + count;
    if (usesTabs_ && written_ + 1 < target / 8 * 8)
      for (; written_ < target / 8 * 8; written_ += 8 - written_ % 8)
        out_.put('\t');
    for (; written_ < target; ++written_)
      out_.put(' ');
  }

  void writeMargin(int64_t margin, size_t prefixLength, int64_t indent) {
    written_ = 0;
    writeSpace(margin);
    out_.write(prefix_.substr(0, prefixLength));
    written_ += static_cast<int64_t>(prefixLength);
    writeSpace(indent - written_);
  }

  void copyLine() {
    if (column_ > margin_ || !line_.empty())
      writeMargin(margin_, matched_, line_.empty() ? 0 : column_);
    out_.write(line_);
    out_.fill('\n', !input_.lastLineWasUnterminated() || (line_.empty() && matched_ == prefix_.size()));
    readLine();
  }

  void chooseOtherIndent(bool hasSecondLine) {
    if (options_.onlySplits || !(options_.keepsCrown || options_.isTagged))
      otherIndent_ = firstIndent_;
    else if (options_.keepsCrown || (hasSecondLine && column_ != firstIndent_))
      otherIndent_ = hasSecondLine ? column_ : firstIndent_;
    else if (otherIndent_ == firstIndent_)
      otherIndent_ = firstIndent_ == 0 ? 3 : 0;
  }

  void fillParagraph() {
    paragraphMargin_ = margin_;
    firstIndent_ = column_;
    previousWidth_ = 0;
    takeLine();
    chooseOtherIndent(continues());
    if (!options_.onlySplits && !(options_.isTagged && !options_.keepsCrown && column_ == firstIndent_))
      while (continues() && column_ == otherIndent_)
        takeLine();
    words_.back().endsInStop = words_.back().endsSentence = true;
    breaker_.choose(words_, firstIndent_, otherIndent_, previousWidth_);
    writeWords(words_.size());
  }

  void takeLine() {
    while (!line_.empty()) {
      proc_.work(16);
      size_t length = 1;
      while (length < line_.size() && !isSpace(line_[length]))
        ++length;
      const std::string_view text = line_.substr(0, length);
      while (!words_.empty() && (words_.size() >= kMostWords || text_.size() + length > kMostBytes))
        writeSome();
      line_.remove_prefix(length);
      const int64_t end = column_ += static_cast<int64_t>(length);
      skipBlanks();
      Word word{static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(length), column_ - end};
      const auto closes = [](char c) { return c == ')' || c == ']' || c == '\'' || c == '"'; };
      while (length > 1 && closes(text[length - 1]))
        --length;
      word.opens = text[0] == '(' || text[0] == '[' || text[0] == '\'' || text[0] == '`' || text[0] == '"';
      word.endsInPunctuation = isPrintable(text.back()) && !isAlnum(text.back());
      word.endsInStop = text[length - 1] == '.' || text[length - 1] == '?' || text[length - 1] == '!';
      word.endsSentence = word.endsInStop && (line_.empty() || word.space > 1);
      if (line_.empty() || options_.isUniform)
        word.space = word.endsSentence ? 2 : 1;
      text_ += text;
      words_.push_back(word);
    }
    readLine();
  }

  // Up to a cheap break, and the later the better.
  void writeSome() {
    chooseOtherIndent(true);
    breaker_.choose(words_, firstIndent_, otherIndent_, previousWidth_);
    size_t end = words_.size();
    int64_t best = INT64_MAX / 2;
    for (size_t start = words_[0].nextLine; start < words_.size(); start = words_[start].nextLine, best += 9) {
      const size_t next = words_[start].nextLine;
      if (const int64_t cost = words_[start].cost - (next < words_.size() ? words_[next].cost : 0); cost < best) {
        best = cost;
        end = start;
      }
    }
    writeWords(end);
  }

  void writeWords(size_t end) {
    for (size_t start = 0; start < end; start = words_[start].nextLine) {
      writeMargin(paragraphMargin_, prefix_.size(), start == 0 ? firstIndent_ : otherIndent_);
      for (size_t i = start; i < words_[start].nextLine; ++i) {
        writeSpace(i == start ? 0 : words_[i - 1].space);
        out_.commit(copyBytes(out_.reserve(words_[i].length), {text_.data() + words_[i].start, words_[i].length}));
        written_ += words_[i].length;
      }
      previousWidth_ = written_;
      out_.put('\n');
    }
    const size_t used = end < words_.size() ? words_[end].start : text_.size();
    text_.erase(0, used);
    words_.erase(words_.begin(), words_.begin() + static_cast<ptrdiff_t>(end));
    for (Word &word : words_)
      word.start -= used;
  }

  Process &proc_;
  Writer &out_;
  const FmtOptions &options_;
  const LineBreaker &breaker_;
  Reader &input_;
  std::string_view prefix_;
  int64_t prefixLead_ = 0, prefixWidth_ = 0;

  // What is left of the input line, the column that has been reached, and where its prefix starts.
  std::string_view line_;
  int64_t column_ = 0, margin_ = 0;
  size_t matched_ = 0;
  bool hasLine_ = false, usesTabs_ = false;

  String text_;
  Vector<Word> words_;
  int64_t paragraphMargin_ = 0, firstIndent_ = 0, otherIndent_ = 0, previousWidth_ = 0, written_ = 0;
};

int runFmt(Process &proc, FmtOptions &options, Args paths) {
  uint64_t width = options.width ? parseCountOrDie(proc, *options.width, "invalid width", {0, 2500}) : 75;
  const uint64_t goal =
      options.goal ? parseCountOrDie(proc, *options.goal, "invalid width", {0, width}) : width * 187 / 200;
  width = options.goal && !options.width ? goal + 10 : width;
  const LineBreaker breaker(static_cast<int64_t>(width), static_cast<int64_t>(goal));
  return forEachInput(
      proc, paths, [&](Reader &input, std::string_view) { Filler(proc, options, breaker, input).run(); },
      InputWording::Verbose);
}

} // namespace

extern constexpr Command fmtCommand = makeCommand<runFmt>({.name = "fmt",
                                                           .usage = "[OPTION]... [FILE]...",
                                                           .summary = "Fill paragraphs to an even width.",
                                                           .options = kOptions});

} // namespace vshvm
