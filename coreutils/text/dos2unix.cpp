// dos2unix and unix2dos. An option applies to the files that follow it.
#include "coreutils/common/encodings.h"
#include "coreutils/common/error_numbers.h"
#include "coreutils/common/in_place.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/short_help.h"
#include "text/format/format.h"
#include "text/scan.h"
#include "vm/kernel/gaps/gaps.h"

namespace vshvm {

extern const Command dos2unixCommand, unix2dosCommand;

namespace {

enum class LinkRule : uint8_t { Skip, Follow, Replace };

struct NewlineOptions {
  bool toDos = false, keepsMark = false, addsMark = false, forces = false, keepsDate = false;
  bool quiet = false, verbose = false, writesNewFiles = false;
  LinkRule links = LinkRule::Skip;
  std::optional<std::string_view> info;
};

void removeMark(Process &, NewlineOptions &options, std::string_view) {
  options.keepsMark = false;
  options.addsMark = false;
}

// A function, since GCC 14 fails to instantiate an array that is a template.
template <const Command &kCommand> constexpr auto optionsOf() {
  return std::to_array<Option>({
      flag<&NewlineOptions::keepsMark>('b', "keep-bom", "keep a byte order mark, as unix2dos does by default"),
      flag<&NewlineOptions::addsMark>('m', "add-bom", "write one"),
      handler<removeMark>('r', "remove-bom", "", "remove it, as dos2unix does by default"),
      flag<&NewlineOptions::forces>('f', "force", "convert binary files too"),
      flag<&NewlineOptions::forces, false>('s', "safe", "skip them, as by default"),
      value<&NewlineOptions::info>('i', "info", "[FLAGS]", "only count line ends; FLAGS are of dumbt, c, h and p"),
      flag<&NewlineOptions::keepsDate>('k', "keepdate", "keep the time of the file"),
      flag<&NewlineOptions::writesNewFiles>('n', "newfile", "the operands are pairs of an input and an output"),
      flag<&NewlineOptions::writesNewFiles, false>('o', "oldfile", "replace each file, as by default"),
      flag<&NewlineOptions::quiet>('q', "quiet", "say nothing, and succeed whatever happens to the files"),
      flag<&NewlineOptions::verbose>('v', "verbose", "count the line ends that are converted"),
      flag<&NewlineOptions::links, LinkRule::Follow>('F', "follow-symlink", "convert what a link points to"),
      flag<&NewlineOptions::links, LinkRule::Replace>('R', "replace-symlink", "replace a link with a converted file"),
      flag<&NewlineOptions::links, LinkRule::Skip>('S', "skip-symlink", "leave links alone, as by default"),
      helpLetter<kCommand>(),
      versionLetter<kCommand>(),
  });
}
constexpr auto kDos2unixOptions = optionsOf<dos2unixCommand>();
constexpr auto kUnix2dosOptions = optionsOf<unix2dosCommand>();

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

// The offset of a control character that text does not have.
size_t findBinarySymbol(std::string_view text) {
  const auto isBinary = [](unsigned char c) { return c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != '\f'; };
  size_t offset = 0;
  for (; offset + kMaskWidth <= text.size(); offset += kMaskWidth)
    for (uint64_t mask = maskOfRange(text.data() + offset, 0, 31); mask; mask &= mask - 1)
      if (isBinary(text[offset + std::countr_zero(mask)]))
        return offset + std::countr_zero(mask);
  for (; offset < text.size(); ++offset)
    if (isBinary(text[offset]))
      return offset;
  return kNotFound;
}

class NewlineConverter {
public:
  NewlineConverter(Process &proc, const NewlineOptions &options) : proc_(proc), options_(options) {}

  // Each of these gives the status.
  int convertStream() {
    Reader &input = proc_.in();
    if (!readMark(input, "stdin"))
      return 1;
    if (options_.info)
      return describe(input, "");
    if (convert(input, proc_.out(), "stdin"))
      return 0;
    return input.error() ? fail(input.error(), "stdin") : !options_.quiet;
  }

  int convertFile(std::string_view from, std::string_view to) {
    Files files = proc_.files();
    const Result<Stat> source = files.stat(from);
    const bool isToLink = files.stat(to, Follow::No)->isSymlink() && !options_.info;
    if (isToLink && options_.links == LinkRule::Skip)
      return options_.writesNewFiles ? say("Skipping ", from, ", output file ", to, " is a symbolic link.")
                                     : say("Skipping symbolic link ", from, '.');
    if (!source || !source->isRegular()) {
      const int status = source ? 0 : fail(source.error(), from);
      say("Skipping ", from, ", not a regular file.");
      return status;
    }
    Result<Reader> input = proc_.openReader(from);
    const Result<String> target = isToLink && options_.links == LinkRule::Follow ? files.realPath(to) : String(to);
    int status = 1;
    if (!input || !target)
      status = input ? fail(target.error(), to) : fail(input.error(), from);
    else if (readMark(*input, from))
      status = options_.info ? describe(*input, from) : replace(*input, *source, from, to, *target);
    if (status != 0)
      say("problems converting file ", from, options_.writesNewFiles ? concat(" to file ", to) : String());
    return options_.quiet ? 0 : status;
  }

private:
  template <class... Parts> int say(const Parts &...parts) {
    if (!options_.quiet)
      proc_.warn(parts...);
    return 0;
  }

  int fail(Error error, std::string_view subject) {
    say(subject, ": ", error.message());
    return options_.quiet ? 0 : linuxNumberOf(error);
  }

  // Takes any byte order mark. After one of UTF-16, the input reads as UTF-8. False if it is not valid.
  bool readMark(Reader &input, std::string_view name) {
    const Chunk start = input.read(kUtf8Mark.size());
    if (start.view() == kUtf8Mark) {
      mark_ = "UTF-8";
      return true;
    }
    const bool isBigEndian = start.view().starts_with("\xFE\xFF");
    if (!isBigEndian && !start.view().starts_with("\xFF\xFE")) {
      input.unread(start);
      return true;
    }
    mark_ = isBigEndian ? "UTF-16BE" : "UTF-16LE";
    input.unread(start.slice(2));
    const Chunk units = input.readAll();
    const Encoding encoding{"", EncodingForm::Utf16, isBigEndian};
    String text;
    for (std::string_view rest = units.view(); !rest.empty(); proc_.work()) {
      const Character character = decode(encoding, rest);
      if (character.length == 0 || !character.isValid()) {
        say("Skipping UTF-16 file ", name, ", an UTF-16 conversion error occurred on line ", countByte(text, '\n') + 1,
            '.');
        return false;
      }
      appendUtf8(text, character.code);
      rest.remove_prefix(character.length);
    }
    input.unread(Chunk::copyOf(text));
    return true;
  }

  bool isUtf16() const { return mark_.starts_with("UTF-16"); }

  // False if it is binary or cannot be read.
  bool convert(Reader &input, Writer &out, std::string_view name) {
    if (options_.addsMark || (options_.keepsMark && !mark_.empty()))
      out.write(kUtf8Mark);
    while (const Chunk lines = input.nextLines()) {
      const size_t symbol = options_.forces ? kNotFound : findBinarySymbol(lines.view());
      convertLines(lines.view().substr(0, symbol), out);
      if (symbol != kNotFound) {
        String code;
        appendInteger(code, {.precision = isUtf16() ? 4 : 2, .letter = 'X'}, lines.view()[symbol]);
        say("Binary symbol 0x", code, " found at line ", lineCount_ + 1);
        say("Skipping binary file ", name);
        return false;
      }
    }
    if (options_.verbose)
      say("Converted ", changedCount_, " out of ", lineCount_, " line breaks.");
    return !input.error();
  }

  void convertLines(std::string_view text, Writer &out) {
    const size_t wholeSize = findLastByte(text, '\n') + 1;
    forEachLine(text.substr(0, wholeSize), '\n', [&](std::string_view line) {
      ++lineCount_;
      if (!options_.toDos) {
        changedCount_ += line.ends_with('\r');
        writeLine(out, line.substr(0, line.size() - line.ends_with('\r')), '\n');
        return;
      }
      // A carriage return hides the byte after it, even another.
      const size_t returns = line.size() - (line.find_last_not_of('\r') + 1);
      changedCount_ += returns % 2 == 0;
      writeLine(out, line.substr(0, line.size() - returns % 2), '\r');
      out.put('\n');
    });
    out.write(text.substr(wholeSize));
  }

  int replace(Reader &input, const Stat &source, std::string_view from, std::string_view to, std::string_view target) {
    InPlaceEdit edit(proc_, target, options_.writesNewFiles ? source.mode & ~proc_.umask : source.mode,
                     options_.writesNewFiles ? proc_.credentials.effective : source.owner);
    if (edit.error())
      return fail(edit.error(), "Failed to open temporary output file");
    if (!convert(input, edit.writer(), from)) {
      edit.abandon();
      return input.error() ? fail(input.error(), from) : 0;
    }
    Files files = proc_.files();
    Error error = edit.writer().flush();
    if (!error && !options_.writesNewFiles && files.stat(edit.draftPath())->owner != source.owner)
      error = files.changeOwner(edit.draftPath(), source.owner.user, source.owner.group);
    if (!error && options_.keepsDate)
      error = files.setTimes(edit.draftPath(), source.accessed, source.modified / kSecond * kSecond);
    if (error)
      edit.abandon();
    else
      error = edit.commit("");
    if (error)
      return fail(error, to);
    String change = concat(isUtf16() ? concat(mark_, ' ') : String(), "file ", from, " to ", isUtf16() ? "UTF-8 " : "");
    if (options_.writesNewFiles)
      append(change, "file ", to, " in ");
    return say("converting ", change, options_.toDos ? "DOS" : "Unix", " format...");
  }

  int describe(Reader &input, std::string_view name);

  Process &proc_;
  const NewlineOptions &options_;
  std::string_view mark_;
  size_t lineCount_ = 0, changedCount_ = 0;
};

struct InfoRow {
  String dos, unixEnds, mac;
  std::string_view mark, kind, name;
};

void printInfoRow(Writer &out, std::string_view flags, const InfoRow &row) {
  if (flags.find_first_of("dumbtc") == kNotFound)
    flags = "dumbt";
  const std::pair<char, std::string_view> columns[] = {
      {'d', row.dos}, {'u', row.unixEnds}, {'m', row.mac}, {'b', row.mark}, {'t', row.kind}};
  for (const auto &[letter, text] : columns) {
    if (!contains(flags, letter))
      continue;
    out.write("  ");
    if (letter == 'b' || letter == 't')
      writeLeftAligned(out, text, letter == 'b' ? 8 : 6);
    else
      writeRightAligned(out, text, 6);
  }
  const bool hasColumns = flags.find_first_of("dumbt") != kNotFound;
  out.print(hasColumns && !row.name.empty() ? "  " : "", row.name, '\n');
}

int NewlineConverter::describe(Reader &input, std::string_view name) {
  size_t pairs = 0, newlines = 0, returns = 0;
  bool isBinary = false;
  while (const Chunk lines = input.nextLines()) {
    const std::string_view text = lines.view();
    isBinary = isBinary || findBinarySymbol(text) != kNotFound;
    newlines += countByte(text, '\n');
    returns += countByte(text, '\r');
    forEachLine(text.substr(0, findLastByte(text, '\n') + 1), '\n',
                [&](std::string_view line) { pairs += line.ends_with('\r'); });
  }
  if (input.error())
    return fail(input.error(), name);
  const std::string_view flags = options_.info.value_or("");
  const bool wouldChange = (options_.toDos ? newlines > pairs : pairs > 0) && (!isBinary || options_.forces);
  if (contains(flags, 'p'))
    name.remove_prefix(name.rfind('/') + 1);
  if (wouldChange || !contains(flags, 'c'))
    printInfoRow(proc_.out(), flags,
                 {concat(pairs), concat(newlines - pairs), concat(returns - pairs), mark_.empty() ? "no_bom" : mark_,
                  isBinary ? "binary" : "text", name});
  return 0;
}

void startInfo(Process &proc, std::string_view flags) {
  const size_t wrong = flags.find_first_not_of("dumbtchp");
  if (wrong != kNotFound)
    proc.die(1, "wrong flag '", flags[wrong], "' for option -i or --info");
  if (contains(flags, 'h'))
    printInfoRow(proc.out(), flags, {"DOS", "UNIX", "MAC", "BOM", "TXTBIN", "FILE"});
}

template <bool kToDos> int runConverter(Process &proc, const Command &command, Args words) {
  NewlineOptions options{.toDos = kToDos, .keepsMark = kToDos};
  bool hasFiles = false, takesOptions = true;
  int status = 0;
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string_view word = words[index];
    proc.work(100);
    if (takesOptions && word.starts_with('-')) {
      takesOptions = word != "--";
      // Letters cannot be joined: -ul and -iso are options of their own.
      const bool isInfo = word.starts_with("--info") || (word.starts_with("-i") && word != "-iso");
      if (word == "-ascii")
        continue;
      if (word.size() != 2 && !word.starts_with("--") && !isInfo) {
        noteUnknownOption(proc, command.name, word);
        return usageError(proc, "unrecognized option '", word, '\'');
      }
      Vector<std::string_view> none;
      if (const std::optional<int> done = parseOptions(proc, command, words.subspan(index, 1), &options, none))
        return *done;
      if (isInfo)
        startInfo(proc, options.info.value_or(""));
      continue;
    }
    hasFiles = true;
    if (options.writesNewFiles && ++index == words.size())
      return proc.warn("target of file ", word, " not specified in new-file mode");
    if (const int result = NewlineConverter(proc, options).convertFile(word, words[index]))
      status = result;
  }
  return hasFiles ? status : NewlineConverter(proc, options).convertStream();
}

constexpr std::string_view kUsage = "[OPTION]... [FILE]... [-n INPUT OUTPUT]...", kVersion = "7.4.3 (2022-06-05)";

} // namespace

extern constexpr Command dos2unixCommand = {.name = "dos2unix",
                                            .usage = kUsage,
                                            .summary = "Change CR LF line ends to LF.",
                                            .options = kDos2unixOptions,
                                            .version = kVersion,
                                            .main = runConverter<false>};
extern constexpr Command unix2dosCommand = {.name = "unix2dos",
                                            .usage = kUsage,
                                            .summary = "Change LF line ends to CR LF.",
                                            .options = kUnix2dosOptions,
                                            .version = kVersion,
                                            .main = runConverter<true>};

} // namespace vshvm
