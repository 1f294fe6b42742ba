#include "coreutils/common/arguments.h"
#include "coreutils/common/local_clock.h"
#include "coreutils/common/modes.h"
#include "coreutils/files/ls/names.h"
#include "text/escapes.h"
#include "text/format/format.h"
#include "text/time/time.h"
#include "vm/fs/mode_type_bits.h"
#include "vm/kernel/accounts.h"
#include "vm/kernel/capacity.h"

namespace vshvm {
namespace {

struct StatOptions {
  std::optional<std::string_view> format;
  bool isPrintf = false, showsFileSystem = false, isTerse = false;
  Follow follow = Follow::No;
};

template <bool kIsPrintf> void setFormat(Process &, StatOptions &options, std::string_view text) {
  options.format = text;
  options.isPrintf = kIsPrintf;
}

constexpr Option kOptions[] = {
    flag<&StatOptions::follow, Follow::Yes>('L', "dereference", "follow links"),
    flag<&StatOptions::showsFileSystem>('f', "file-system", "describe the file system"),
    noEffect(0, "cached", "WHEN", "whether to use cached attributes"),
    handler<setFormat<false>>('c', "format", "FORMAT", "write FORMAT and a newline for each file"),
    handler<setFormat<true>>(0, "printf", "FORMAT", "the same, with backslash escapes and no newline"),
    flag<&StatOptions::isTerse>('t', "terse", "write it all on one line"),
};

constexpr std::string_view kSummary = R"(Describe files. FORMAT may have:
  %n name   %N quoted, with a link's target   %F type   %s size   %b blocks of %B bytes   %i number   %h links
  %a mode in octal   %A as text   %f raw   %U %G owner and group   %u %g their numbers   %t %T device numbers
  %x %y %z %w times of access, modification, change and birth   %X %Y %Z %W the same in seconds)";

class Describer {
public:
  Describer(Process &proc, Accounts &accounts, const LocalClock &clock, const StatOptions &options,
            std::string_view path, const Stat &file)
      : proc_(proc), accounts_(accounts), clock_(clock), options_(options), path_(path), file_(file) {}

  void write() {
    const String format = options_.format ? String(*options_.format) : defaultFormat();
    for (size_t offset = 0; offset < format.size();) {
      proc_.work();
      if (format[offset] == '\\' && options_.isPrintf)
        offset = appendEscape(text_, format, offset, EscapeDialect::BashFormat, false).end;
      else if (format[offset] == '%')
        offset = addDirective(format, offset);
      else
        text_ += format[offset++];
    }
    proc_.out().print(text_, options_.isPrintf ? "" : "\n");
  }

private:
  String defaultFormat() const {
    if (options_.showsFileSystem)
      return options_.isTerse
                 ? "%n %i %l %t %s %S %b %f %a %c %d"
                 : "  File: \"%n\"\n    ID: %-8i Namelen: %-7l Type: %T\nBlock size: %-10s Fundamental block size: %S\n"
                   "Blocks: Total: %-10b Free: %-10f Available: %a\nInodes: Total: %-10c Free: %d";
    if (options_.isTerse)
      return "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o";
    return concat(
        "  File: %N\n  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\nDevice: %Hd,%Ld\tInode: %-11i Links: ",
        file_.type == FileType::Device ? "%-5h Device type: %Hr,%Lr" : "%h",
        "\nAccess: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\nAccess: %x\nModify: %y\nChange: %z\n Birth: %w");
  }

  size_t addDirective(std::string_view format, size_t start) {
    conversion_ = {};
    // The flag I asks for the locale's digits.
    size_t offset = parseConversion(format, start + 1 + format.substr(start).starts_with("%I"), conversion_);
    const char letter = offset < format.size() ? format[offset++] : '%';
    if (letter == '%' && offset > start + 1 + (format[offset - 1] == '%'))
      proc_.die(1, quoted(proc_, format.substr(start, offset - start)), ": invalid directive");
    if (format[offset - 1] != '%' && format[offset - 2] == '.' && contains("WXYZ", letter))
      conversion_.precision = 9;
    if (letter == '%') {
      text_ += '%';
    } else if (letter == 'n') {
      addText(path_);
    } else if (options_.showsFileSystem) {
      addFileSystemField(letter);
    } else if (contains("HL", letter) && offset < format.size() && contains("dr", format[offset])) {
      const DeviceNumber device =
          format[offset++] == 'r' ? deviceNumberOf(file_) : DeviceNumber{0, kDeviceId + file_.mount};
      addNumber(letter == 'H' ? device.major : device.minor);
    } else {
      addFileField(letter);
    }
    return offset;
  }

  void addText(std::string_view text) { appendText(text_, conversion_, text); }
  void addAccountName(std::string_view name) { addText(name.empty() ? "UNKNOWN" : name); }
  void addNumber(uint64_t number, char letter = 'u') {
    conversion_.letter = letter;
    appendInteger(text_, conversion_, static_cast<int64_t>(number));
  }

  void addTime(Nanoseconds time, bool inSeconds) {
    const Instant instant = Instant::fromNanoseconds(time);
    if (!inSeconds)
      return addText(formatTime("%Y-%m-%d %H:%M:%S.%N %z", clock_.toCivil(instant)));
    const int places = std::exchange(conversion_.precision, Conversion::kAbsent);
    if (places <= 0)
      return addNumber(instant.seconds, 'd');
    String fraction = concat(kSecond + std::abs(time % kSecond)).substr(1);
    fraction.resize(places, '0');
    String number = concat(time < 0 ? "-" : "", std::abs(time / kSecond), '.', fraction);
    if (conversion_.zeroPad && !conversion_.leftAlign && std::ssize(number) < conversion_.width)
      number.insert(time < 0, conversion_.width - number.size(), '0');
    addText(number);
  }

  void addName() {
    using enum LsOptions::Quoting;
    const auto style = options_.format ? quotingFromEnvironment(proc_).value_or(ShellEscapeAlways) : Literal;
    addText(quoteInStyle(path_, style, proc_.usesUtf8()));
    if (!file_.isSymlink())
      return;
    const Result<String> target = proc_.files().readLink(path_);
    text_ += " -> ";
    addText(quoteInStyle(*target, style, proc_.usesUtf8()));
  }

  void addFileField(char letter) {
    const DeviceNumber device = deviceNumberOf(file_);
    switch (letter) {
    case 'a': return addNumber(file_.mode, 'o');
    case 'A': return addText(modeString(file_.type, file_.mode));
    case 'b': return addNumber(file_.blocks);
    case 'B': return addNumber(512);
    case 'd':
    case 'D': return addNumber(kDeviceId + file_.mount);
    case 'f': return addNumber(kModeTypeBits[static_cast<size_t>(file_.type)] | file_.mode, 'x');
    case 'F': return addText(typeName(file_));
    case 'g': return addNumber(file_.owner.group);
    case 'u': return addNumber(file_.owner.user);
    case 'G': return addAccountName(accounts_.groupName(file_.owner.group));
    case 'U': return addAccountName(accounts_.userName(file_.owner.user));
    case 'h': return addNumber(file_.links);
    case 'i': return addNumber(file_.id);
    case 'm': return addText("/");
    case 'N': return addName();
    case 'o': return addNumber(Capacity::kPageSize);
    case 's': return addNumber(file_.size);
    case 'r':
    case 'R': return addNumber(device.major << 8 | device.minor, letter == 'r' ? 'u' : 'x');
    case 't':
    case 'T': return addNumber(letter == 't' ? device.major : device.minor, 'x');
    default: break;
    }
    const Nanoseconds times[] = {file_.born, file_.accessed, file_.modified, file_.changed};
    if (toLower(letter) >= 'w' && toLower(letter) <= 'z')
      addTime(times[toLower(letter) - 'w'], isUpper(letter));
    else
      text_ += '?';
  }

  void addFileSystemField(char letter) {
    const Capacity capacity(proc_);
    switch (letter) {
    case 'a':
    case 'f': return addNumber(capacity.free() / Capacity::kPageSize);
    case 'b': return addNumber(capacity.total / Capacity::kPageSize);
    case 'c': return addNumber(capacity.total / Capacity::kBytesPerFile);
    case 'd': return addNumber(capacity.free() / Capacity::kBytesPerFile);
    case 'i': return addNumber(kDeviceId);
    case 'l': return addNumber(255);
    case 's':
    case 'S': return addNumber(Capacity::kPageSize);
    case 't': return addText("1021994"); // Linux's number for tmpfs.
    case 'T': return addText(kFileSystemType);
    default: text_ += '?';
    }
  }

  Process &proc_;
  Accounts &accounts_;
  const LocalClock &clock_;
  const StatOptions &options_;
  const std::string_view path_;
  const Stat &file_;
  Conversion conversion_;
  String text_;
};

int runStat(Process &proc, StatOptions &options, Args paths) {
  requireOperands(proc, paths, 1);
  Accounts accounts(proc);
  const LocalClock clock(proc);
  int status = 0;
  for (const std::string_view path : paths) {
    if (path == "-" && options.showsFileSystem)
      status = proc.warn("using '-' to denote standard input does not work in file system mode");
    else if (const Result<Stat> file =
                 path == "-" ? proc.files().stat("/dev/stdin") : proc.files().stat(path, options.follow))
      Describer(proc, accounts, clock, options, path, *file).write();
    else
      status = warnOfFailure(proc, options.showsFileSystem ? "cannot read file system information for" : "cannot statx",
                             path, file.error());
  }
  return status;
}

} // namespace

extern constexpr Command statCommand =
    makeCommand<runStat>({.name = "stat", .usage = "[OPTION]... FILE...", .summary = kSummary, .options = kOptions});

} // namespace vshvm
