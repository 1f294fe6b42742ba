#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"

#include <algorithm>

namespace vshvm {
namespace {

struct CatOptions {
  bool numbers = false, skipsEmpty = false, squeezes = false;
  bool showsEnds = false, showsTabs = false, showsUnprintable = false;
};

template <bool kEnds, bool kTabs> void showMore(Process &, CatOptions &options, std::string_view) {
  options.showsUnprintable = true;
  options.showsEnds |= kEnds;
  options.showsTabs |= kTabs;
}

constexpr Option kOptions[] = {
    handler<showMore<true, true>>('A', "show-all", "", "the same as -vET"),
    flag<&CatOptions::skipsEmpty>('b', "number-nonblank", "number the lines that are not empty"),
    handler<showMore<true, false>>('e', "", "", "the same as -vE"),
    flag<&CatOptions::showsEnds>('E', "show-ends", "mark the end of each line with $"),
    flag<&CatOptions::numbers>('n', "number", "number every line"),
    flag<&CatOptions::squeezes>('s', "squeeze-blank", "keep only one of a run of empty lines"),
    handler<showMore<false, true>>('t', "", "", "the same as -vT"),
    flag<&CatOptions::showsTabs>('T', "show-tabs", "write tabs as ^I"),
    noEffect('u', "", "", "do not buffer"),
    flag<&CatOptions::showsUnprintable>('v', "show-nonprinting", "write other unprintable bytes with ^ and M-"),
};

struct Spelling {
  char text[4];
  uint32_t size;
};

// Of each byte: with -v, with -T, and with both.
constexpr auto kSpellings = [] {
  std::array<std::array<Spelling, 256>, 3> spellings{};
  for (int byte = 0; byte < 256; ++byte) {
    const Spelling plain{{static_cast<char>(byte)}, 1};
    Spelling shown = byte & 0x80 ? Spelling{{'M', '-'}, 2} : Spelling{};
    const bool isControl = !isPrintable(byte & 0x7F);
    shown.text[shown.size] = '^';
    shown.size += isControl;
    shown.text[shown.size++] = static_cast<char>((byte & 0x7F) ^ (isControl ? 0x40 : 0));
    spellings[0][byte] = byte == '\t' ? plain : shown;
    spellings[1][byte] = byte == '\t' ? shown : plain;
    spellings[2][byte] = shown;
  }
  return spellings;
}();

// Its state runs on from one file to the next.
class Decorator {
public:
  Decorator(Writer &out, const CatOptions &options) : out_(out), options_(options) {}

  void copy(Reader &input) {
    for (Chunk chunk; !out_.error() && (chunk = input.next());) {
      const char *end = chunkEnd_ = chunk.data() + chunk.size();
      forEachLine(chunk.view(), '\n', [&](std::string_view part) { writePart(part, part.end() != end); });
    }
  }
  void finish() { releaseReturn(false); }

private:
  void releaseReturn(bool endsLine) {
    if (std::exchange(holdsReturn_, false))
      out_.write(endsLine ? "^M" : "\r");
  }

  void writePart(std::string_view part, bool endsLine) {
    if (isAtLineStart_) {
      if (std::exchange(lastWasEmpty_, part.empty()) && part.empty() && options_.squeezes)
        return;
      if (options_.skipsEmpty ? !part.empty() : options_.numbers) {
        writeRightAligned(out_, ++number_, 6);
        out_.put('\t');
      }
    }
    releaseReturn(part.empty());
    // -E shows the carriage return of a CRLF, and the newline may not have come yet.
    holdsReturn_ = options_.showsEnds && !options_.showsUnprintable && part.ends_with('\r');
    part.remove_suffix(holdsReturn_);
    if (options_.showsTabs || options_.showsUnprintable)
      writeVisibly(part);
    else
      out_.write(part);
    isAtLineStart_ = endsLine;
    if (!endsLine)
      return;
    releaseReturn(true);
    if (options_.showsEnds)
      out_.put('$');
    out_.put('\n');
  }

  void writeVisibly(std::string_view part) {
    char *cursor = out_.reserve(4 * part.size() + kMaskWidth);
    while (!part.empty() && chunkEnd_ - part.data() >= static_cast<ptrdiff_t>(kMaskWidth)) {
      const size_t plain = std::min<size_t>(std::countr_one(maskOfRange(part.data(), ' ', '~')), part.size());
      if (plain == 0)
        break;
      std::memcpy(cursor, part.data(), kMaskWidth);
      cursor += plain;
      part.remove_prefix(plain);
    }
    const auto &spellings = kSpellings[options_.showsUnprintable + 2 * options_.showsTabs - 1];
    for (const uint8_t byte : part) { // By a table, since the next byte of foreign text is hard to guess.
      const Spelling spelling = spellings[byte];
      std::memcpy(cursor, spelling.text, sizeof spelling.text);
      cursor += spelling.size;
    }
    out_.commit(cursor);
  }

  Writer &out_;
  const CatOptions options_;
  const char *chunkEnd_ = nullptr;
  uint64_t number_ = 0;
  bool isAtLineStart_ = true, lastWasEmpty_ = false, holdsReturn_ = false;
};

bool feedsItself(Reader &input, const Writer &out) {
  if (!input.file() || !out.file() || !out.file()->seek(0, Whence::Current))
    return false;
  return input.file()->stat().id == out.file()->stat().id && remainingSize(input).value_or(0) > 0;
}

int runCat(Process &proc, CatOptions &options, Args paths) {
  const bool isPlain = !(options.numbers || options.skipsEmpty || options.squeezes || options.showsEnds ||
                         options.showsTabs || options.showsUnprintable);
  Writer &out = proc.out();
  Decorator decorator(out, options);
  int status = 0;
  const int inputStatus = forEachInput(proc, paths, [&](Reader &input, std::string_view name) {
    if (feedsItself(input, out))
      status = proc.warn(quoteIfNeeded(name), ": input file is output file");
    else if (!isPlain)
      decorator.copy(input);
    else
      for (Chunk chunk; !out.error() && (chunk = input.next());)
        out.write(chunk);
  });
  decorator.finish();
  return status | inputStatus;
}

} // namespace

extern constexpr Command catCommand = makeCommand<runCat>(
    {.name = "cat", .usage = "[OPTION]... [FILE]...", .summary = "Write each FILE in turn.", .options = kOptions});

} // namespace vshvm
