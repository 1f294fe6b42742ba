#include "base/sizes.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "text/format/format.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

struct StringsOptions {
  size_t shortest = 4;
  char radix = 0, encoding = 's', unicode = 'd';
  bool showsName = false, takesAllSpace = false;
  std::string_view separator = "\n";
};

void setShortest(Process &proc, StringsOptions &options, std::string_view text) {
  const ParsedSize length = parseSize(text, {}, 0);
  if (!length.isValid())
    proc.die(1, "invalid integer argument ", text);
  if (length.value == 0)
    proc.die(1, "invalid minimum string length 0");
  options.shortest = toSize(length.value);
}

template <char StringsOptions::*kMember> void setLetter(Process &proc, StringsOptions &options, std::string_view text) {
  if (text.size() != 1 || !contains(kMember == &StringsOptions::radix ? "dox" : "sSblBL", text[0]))
    dieOfUsage(proc, "invalid argument ", quoted(proc, text));
  options.*kMember = text[0];
}

void setUnicode(Process &proc, StringsOptions &options, std::string_view text) {
  for (const std::string_view name : {"default", "invalid", "locale", "escape", "highlight", "x", "hex"})
    if (text == name || (text.size() == 1 && text[0] == name[0]))
      return void(options.unicode = name == "hex" ? 'x' : name[0]);
  proc.die(1, "invalid argument to -U/--unicode: ", text);
}

constexpr Option kOptions[] = {
    noEffect('a', "all", "", "search the whole file, as is always done"),
    flag<&StringsOptions::showsName>('f', "print-file-name", "start each with the file's name"),
    handler<setShortest>('n', "bytes", "N", "write runs of at least N characters, by default 4"),
    handler<setShortest>(Option::kDigits, "", "", ""),
    handler<setLetter<&StringsOptions::radix>>('t', "radix", "RADIX", "start each with its offset, in o, d or x"),
    flag<&StringsOptions::radix, 'o'>('o', "", "the same as -t o"),
    flag<&StringsOptions::takesAllSpace>('w', "include-all-whitespace", "let runs go on over newlines"),
    handler<setLetter<&StringsOptions::encoding>>('e', "encoding", "LETTER", "s: 7 bits; S: 8; b or l: 16; B or L: 32"),
    handler<setUnicode>('U', "unicode", "HOW", "show UTF-8 as: default, invalid, locale, escape, hex or highlight"),
    value<&StringsOptions::separator>('s', "output-separator", "TEXT", "end each with TEXT"),
};

class RunFinder {
public:
  RunFinder(Writer &out, const StringsOptions &options, std::string_view name)
      : out_(out), options_(options), name_(name), width_(contains("bl", options.encoding)   ? 2
                                                          : contains("BL", options.encoding) ? 4
                                                                                             : 1),
        place_(options.encoding == 'b' || options.encoding == 'B' ? width_ - 1 : 0) {}

  void scan(Reader &input) {
    while (const Chunk chunk = input.read(std::max(input.peek().size(), takesUnicode() ? kLongestCharacter : width_))) {
      std::string_view text = chunk.view();
      if (text.size() < width_)
        break;
      const size_t kept = takesUnicode() && text.size() >= kLongestCharacter ? incompleteSuffixLength(text) : 0;
      while (text.size() >= width_ + kept) {
        if (isPlain() && text.size() >= kMaskWidth && !heldCount_ && !isWriting_ && takeBlock(text))
          continue;
        const size_t length = width_ == 1 ? takeBytes(text) : takeWide(text);
        if (length == 0)
          endRun();
        text.remove_prefix(std::max<size_t>(length, 1));
        offset_ += std::max<size_t>(length, 1);
      }
      input.unread(chunk.slice(chunk.size() - text.size()));
    }
    endRun();
  }

private:
  bool isText(char c) const {
    return isPrintable(c) || c == '\t' || (c & 0x80 && options_.encoding == 'S') ||
           (options_.takesAllSpace && isSpace(c));
  }

  bool isPlain() const { return options_.encoding == 's' && !takesUnicode() && !options_.takesAllSpace; }

  // Writes the runs that end within the next block, and moves past them. False if there are none.
  bool takeBlock(std::string_view &text) {
    const uint64_t all = maskOfRange(text.data(), ' ', '~') | maskOfByte(text, 0, '\t');
    const size_t size = kMaskWidth - std::countl_one(all);
    uint64_t longEnough = size == kMaskWidth ? all : all & ((uint64_t{1} << size) - 1);
    for (size_t count = 1; count < options_.shortest && longEnough; ++count)
      longEnough &= longEnough >> 1;
    const uint64_t base = offset_;
    for (uint64_t starts = longEnough & ~(longEnough << 1); starts; starts &= starts - 1) {
      const size_t start = std::countr_zero(starts), length = std::countr_one(all >> start);
      offset_ = base + start;
      add(text.substr(start, length), length, length);
      endRun();
    }
    offset_ = base + size;
    text.remove_prefix(size);
    return size > 0;
  }

  // These return how many bytes went into the run.
  size_t takeBytes(std::string_view text) {
    size_t length = 0;
    while (length < text.size() && isText(text[length]))
      ++length;
    add(text.substr(0, length), length, length);
    return length || !takesUnicode() ? length : takeUnicode(text);
  }

  bool takesUnicode() const { return options_.unicode != 'd' && options_.unicode != 'i'; }

  size_t takeUnicode(std::string_view text) {
    const Character character = decodeUtf8(text);
    if (character.length == 1)
      return 0;
    String shown(options_.unicode == 'l' ? text.substr(0, character.length) : options_.unicode == 'x' ? "<0x" : "\\u");
    const auto appendHex = [&](int64_t value, size_t digits) {
      while (digits--)
        shown += "0123456789abcdef"[value >> 4 * digits & 15];
    };
    if (options_.unicode == 'x') {
      for (const uint8_t byte : text.substr(0, character.length))
        appendHex(byte, 2);
      shown += '>';
    } else if (options_.unicode != 'l') {
      appendHex(character.code, character.length == 4 ? 6 : 4);
    }
    add(shown, 1, character.length);
    return character.length;
  }

  size_t takeWide(std::string_view text) {
    for (size_t i = 0; i < width_; ++i)
      if (i == place_ ? !isText(text[i]) : text[i] != 0)
        return 0;
    add(text.substr(place_, 1), 1, width_);
    return width_;
  }

  // The text shows `count` characters, which are `size` bytes of the input.
  void add(std::string_view text, size_t count, size_t size) {
    if (!isWriting_ && heldCount_ + count >= options_.shortest) {
      isWriting_ = true;
      if (options_.showsName)
        out_.print(name_ == "-" ? "{standard input}" : name_, ": ");
      if (String offset; options_.radix) {
        appendInteger(offset, {.width = 7, .letter = options_.radix}, static_cast<int64_t>(offset_ - heldSize_));
        out_.writeLine(offset, ' ');
      }
      out_.write(held_);
    }
    if (isWriting_)
      out_.write(text);
    else if (!text.empty())
      held_ += text;
    heldCount_ += count;
    heldSize_ += size;
  }

  void endRun() {
    if (std::exchange(isWriting_, false))
      out_.write(options_.separator);
    held_.clear();
    heldCount_ = heldSize_ = 0;
  }

  Writer &out_;
  const StringsOptions &options_;
  const std::string_view name_;
  const size_t width_, place_;
  String held_;
  size_t heldCount_ = 0, heldSize_ = 0;
  uint64_t offset_ = 0;
  bool isWriting_ = false;
};

int runStrings(Process &proc, StringsOptions &options, Args paths) {
  if (options.unicode != 'd')
    options.encoding = 's';
  int status = 0;
  for (const std::string_view &path : orStandardInput(paths)) {
    const Result<Stat> file = path == "-" ? Stat() : proc.files().stat(path);
    if (file.error().is(ENOENT))
      status = proc.warn('\'', path, "': No such file");
    else if (file->isDirectory())
      status = proc.warn("Warning: '", path, "' is a directory");
    else
      status |= forEachInput(
          proc, {&path, 1}, [&](Reader &input, std::string_view) { RunFinder(proc.out(), options, path).scan(input); });
  }
  return status;
}

} // namespace

extern constexpr Command stringsCommand =
    makeCommand<runStrings>({.name = "strings",
                             .usage = "[OPTION]... [FILE]...",
                             .summary = "Write the runs of printable characters in files.",
                             .options = kOptions,
                             .version = "(GNU Binutils) 2.40"});

} // namespace vshvm
