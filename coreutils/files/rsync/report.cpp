#include "coreutils/files/rsync/report.h"

#include "coreutils/common/error_numbers.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/paths.h"
#include "text/format/format.h"
#include "text/time/time.h"
#include "text/utf8.h"

namespace vshvm::rsync {
namespace {

constexpr int kPartialTransfer = 23, kFilesVanished = 24, kDeletionsStopped = 25;

String lastLine(std::string_view meaning, int status, int line, std::string_view side) {
  return concat("rsync error: ", meaning, " (code ", status, ") at main.c(", line, ") [", side, "=3.5.0]");
}

String lastLineOf(Failure failure) {
  const int status = static_cast<int>(failure);
  switch (failure) {
  case Failure::Selection: return lastLine("errors selecting input/output files, dirs", status, 777, "Receiver");
  case Failure::Unsupported: return lastLine("requested action not supported", status, 1886, "client");
  case Failure::FileIo: return lastLine("error in file IO", status, 808, "Receiver");
  default: return lastLine("syntax or usage error", status, 1886, "client");
  }
}

bool formatsDeletions(std::string_view format) { return contains(format, "%i") || contains(format, "%o"); }

String withCommas(uint64_t value) {
  String text = concat(value);
  for (size_t end = text.size(); end > 3; end -= 3)
    text.insert(end - 3, 1, ',');
  return text;
}

String withHundredths(double value) {
  String text;
  appendFloat(text, {.precision = 2, .letter = 'f'}, value);
  return text;
}

std::string_view chooseFormat(const Options &options) {
  return options.format.value_or(options.itemizing ? "%i %n%L" : "%n%L");
}

} // namespace

void fail(Process &proc, Failure failure, std::string_view message) {
  if (!message.empty())
    proc.printError(message, '\n');
  proc.printError(lastLineOf(failure), '\n');
  proc.exit(static_cast<int>(failure));
}

String absolutePath(Process &proc, std::string_view path) {
  String whole = path.starts_with('/') ? String() : String(*proc.files().currentDirectory());
  for (const std::string_view part : split(path, '/'))
    if (!part.empty() && part != ".")
      append(whole, whole.ends_with('/') ? "" : "/", part);
  return whole.empty() ? "/" : whole;
}

String describe(Error error) { return concat(error.message(), " (", linuxNumberOf(error), ')'); }

String describeFailure(Process &proc, std::string_view side, std::string_view action, std::string_view path,
                       Error error) {
  return concat("rsync: [", side, "] ", action, " \"", absolutePath(proc, path),
                contains(action, "failed") ? "\": " : "\" failed: ", describe(error));
}

Report::Report(Process &proc, const Options &options)
    : proc_(proc), options_(options),
      nameLevel_(options.nameLevel.value_or(std::max<int>(options.verbosity, options.progressLevel == 1))),
      listLevel_(options.listLevel.value_or(options.progressLevel == 1 ? 2 : options.verbosity > 0)),
      progressLevel_(options.isQuiet || options.isDryRun ? 0 : options.progressLevel.value_or(0)),
      format_(chooseFormat(options)), itemizes_(contains(format_, "%i")), start_(proc.now()) {
  if (options.logFile.value_or("").empty())
    return;
  Result<Writer> file = proc.openWriter(*options.logFile, kOpenWrite | kOpenCreate | kOpenAppend, 0644);
  if (file)
    log_.emplace(std::move(*file));
  else
    proc.printError("rsync: [client] failed to open log-file ", *options.logFile, ": ", describe(file.error()),
                    "\nIgnoring \"log file\" setting.\n");
}

void Report::show(std::string_view line) {
  if (!options_.isQuiet)
    proc_.out().writeLine(printable(line));
}

void Report::log(std::string_view line) {
  if (!log_ || line.empty())
    return;
  log_->print(timeText("%Y/%m/%d %T [", proc_.now()), proc_.pid(), "] ", printable(line), '\n');
  log_->flush();
}

void Report::complain(std::string_view line) {
  proc_.printError(line, '\n');
  log(line);
}

void Report::fail(Failure failure, std::string_view message) {
  log(message);
  log(lastLineOf(failure));
  rsync::fail(proc_, failure, message);
}

String Report::timeText(std::string_view format, Nanoseconds time) const {
  return formatTime(format, clock_.toCivil(Instant::fromNanoseconds(time)));
}

void Report::Counts::add(FileType type) {
  ++total;
  switch (type) {
  case FileType::Regular: ++byType[0]; break;
  case FileType::Directory: ++byType[1]; break;
  case FileType::Symlink: ++byType[2]; break;
  case FileType::Device: ++byType[3]; break;
  default: ++byType[4];
  }
}

String Report::printable(std::string_view text) const {
  const bool utf8 = proc_.usesUtf8();
  String shown;
  for (size_t offset = 0; offset < text.size();) {
    const Character character = decodeCharacter(text, offset, utf8);
    if (character.isValid() && (character.code >= ' ' || character.code == '\t'))
      shown += text.substr(offset, character.length);
    else
      append(shown, "\\#", octalString(static_cast<uint8_t>(text[offset]), 3));
    offset += character.length;
  }
  return shown;
}

String Report::decimal(double value, bool scales) const {
  const double base = options_.humanity == 2 ? 1000 : 1024;
  if (!scales || options_.humanity < 2 || value < base) {
    const String text = withHundredths(value);
    const size_t point = text.find('.');
    return options_.humanity ? concat(withCommas(parseInteger(text.substr(0, point)).value_or(0)), text.substr(point))
                             : text;
  }
  size_t power = 0;
  for (value /= base; value >= base && power < 5; value /= base)
    ++power;
  return concat(withHundredths(value), "KMGTPE"[power]);
}

String Report::number(uint64_t value) const {
  if (options_.humanity >= 2 && value >= (options_.humanity == 2 ? 1000 : 1024))
    return decimal(static_cast<double>(value), true);
  return options_.humanity ? withCommas(value) : concat(value);
}

void Report::error(std::string_view message) {
  complain(message);
  hasErrors_ = true;
}

void Report::vanished(std::string_view path) {
  complain(concat("file has vanished: \"", absolutePath(proc_, path), '"'));
  hasVanished_ = true;
}

bool Report::listsIncrementally() const {
  return options_.recurses && !options_.listsAtOnce && !options_.prunesEmpty && !options_.delaysUpdates &&
         options_.deletion != Deletion::Before && options_.deletion != Deletion::After;
}

void Report::startList() {
  log("building file list");
  if (listLevel_ > 0 && listsIncrementally())
    show("sending incremental file list");
}

void Report::endList(const FileList &list) {
  list.forEach([&](const Entry &entry) {
    listed_.add(entry.stat.type);
    listBytes_ += entry.lastPart().size() + entry.target.size() + 16;
    if (entry.stat.isRegular() || entry.stat.isSymlink())
      totalBytes_ += entry.stat.size;
  });
  if (listLevel_ > 0 && !listsIncrementally() && options_.sendsDirectories) {
    show(listLevel_ > 1 ? "building file list ... " : "building file list ... done");
    if (listLevel_ > 1)
      note(listed_.total, listed_.total == 1 ? " file" : " files", " to consider");
    else
      log("done");
  }
}

void Report::listOnly(const Entry &entry) {
  String size;
  appendText(size, {.width = options_.humanity ? 14 : 11}, number(entry.stat.size));
  note(modeString(entry.stat.type, entry.stat.mode), ' ', size, timeText(" %Y/%m/%d %T ", entry.stat.modified),
       entry.name, entry.target.empty() ? "" : " -> ", entry.target);
}

String Report::itemize(const Entry &entry, const Change &change) const {
  String items = concat(change.kind, "fdLSDS"[static_cast<size_t>(entry.stat.type)]);
  if (change.isNew)
    return items + "+++++++++";
  if (!change.isSignificant())
    return items + "         ";
  const char time = options_.keepsTimeOf(entry.stat) ? 't' : 'T';
  append(items, change.value ? 'c' : '.', change.size ? 's' : '.', change.time ? time : '.', change.mode ? 'p' : '.',
         change.user ? 'o' : '.', change.group ? 'g' : '.', "...");
  return items;
}

String Report::formatted(std::string_view format, const Entry &entry, std::string_view items, std::string_view sameAs) {
  const bool isDeletion = items.starts_with('*');
  String line;
  for (size_t index = 0; index < format.size(); ++index) {
    proc_.work(4);
    if (format[index] != '%') {
      line += format[index];
      continue;
    }
    const size_t start = index;
    Conversion conversion;
    index = parseConversion(format, index + 1, conversion);
    String field;
    switch (index < format.size() ? format[index] : '\0') {
    case 'i': field = items; break;
    case 'n': field = concat(entry.isAbsolute ? "/" : "", entry.name, entry.stat.isDirectory() ? "/" : ""); break;
    case 'f': field = isDeletion ? entry.name : entry.source.substr(entry.source.starts_with('/')); break;
    case 'L':
      field = sameAs.empty() ? concat(entry.target.empty() ? "" : " -> ", entry.target) : concat(" => ", sameAs);
      break;
    case 'l': field = concat(entry.stat.size); break;
    case 'b': field = concat(items.starts_with('>') && !options_.isDryRun ? entry.stat.size : 0); break;
    case 'o': field = isDeletion ? "del." : "send"; break;
    case 'p': field = concat(proc_.pid()); break;
    case 't': field = timeText("%Y/%m/%d %T", proc_.now()); break;
    case 'M': field = timeText("%Y/%m/%d-%T", entry.stat.modified); break;
    case 'B': field = modeString(entry.stat.type, entry.stat.mode).substr(1); break;
    case 'U': field = concat(options_.keepsUser ? entry.stat.owner.user : 0); break;
    case 'G': field = options_.keepsGroup ? concat(entry.stat.owner.group) : "DEFAULT"; break;
    default: line += format.substr(start, index + 1 - start); continue;
    }
    conversion.width = std::clamp(conversion.width, Conversion::kAbsent, 1000);
    appendText(line, conversion, field);
  }
  return line;
}

void Report::printProgress(uint64_t bytes, uint64_t whole) {
  Writer &out = proc_.out();
  const double seconds = std::max(static_cast<double>(proc_.now() - start_) / kSecond, 0.001);
  double rate = static_cast<double>(sentBytes_) / seconds / 1024;
  size_t power = 0;
  for (; rate > 1024 && power < 2; rate /= 1024)
    ++power;
  out.put('\r');
  writeRightAligned(out, number(bytes), 15);
  writeRightAligned(
      out, bytes == whole ? 100 : static_cast<int>(100 * static_cast<double>(bytes) / static_cast<double>(whole)), 4);
  out.write("% ");
  writeRightAligned(out, withHundredths(rate), 7);
  out.print("kMG"[power], "B/s    0:00:00 (xfr#", sentFiles_,
            ", to-chk=", listed_.total - std::min(visited_, listed_.total), '/', listed_.total, ')');
}

void Report::changed(const Entry &entry, const Change &change) {
  const bool isSent = change.kind == '>';
  if (change.isNew)
    created_.add(entry.stat.type);
  sentFiles_ += isSent;
  sentBytes_ += isSent ? entry.stat.size : 0;
  const bool matters = change.isSignificant() && (itemizes_ || change.kind != '.' || entry.stat.isDirectory());
  const bool showsAll = itemizes_ && (options_.itemizing > 1 || nameLevel_ > 1);
  const bool isWorthNaming = matters || showsAll || !change.sameAs.empty();
  if (log_ && isWorthNaming && !(isSent && options_.isDryRun))
    log(formatted(options_.logFormat, entry, itemize(entry, change), change.sameAs));
  if ((namesFiles() || options_.format) && isWorthNaming)
    show(formatted(format_, entry, itemize(entry, change), change.sameAs));
  else if (nameLevel_ > 1 && !entry.stat.isDirectory())
    note(entry.name, change.isSignificant() ? "" : " is uptodate");
  if (isSent && progressLevel_ == 1) {
    printProgress(entry.stat.size, entry.stat.size);
    proc_.out().put('\n');
  } else if (isSent && progressLevel_ > 1) {
    printProgress(sentBytes_, totalBytes_);
  }
}

void Report::deleted(std::string_view name, FileType type) {
  deleted_.add(type);
  Entry entry{.name = String(name)};
  entry.stat.type = type;
  const auto lineFor = [&](std::string_view format) {
    return formatted(formatsDeletions(format) ? format : "deleting %n", entry, "*deleting  ", "");
  };
  if (itemizes_ || options_.format || options_.deletionLevel.value_or(nameLevel_) > 0)
    show(lineFor(format_));
  if (log_ && !options_.logFormat.empty())
    log(lineFor(options_.logFormat));
}

bool Report::allowsDeletion() {
  const bool isAllowed = deleted_.total < options_.mostDeletions;
  refusedDeletions_ += !isAllowed;
  return isAllowed;
}

void Report::printCounts(std::string_view label, const Counts &counts) {
  constexpr std::string_view kNames[] = {"reg", "dir", "link", "dev", "special"};
  String parts;
  for (size_t index = 0; index < std::size(kNames); ++index)
    if (counts.byType[index])
      append(parts, parts.empty() ? " (" : ", ", kNames[index], ": ", withCommas(counts.byType[index]));
  note("Number of ", label, ": ", withCommas(counts.total), parts, parts.empty() ? "" : ")");
}

void Report::printStatistics(uint64_t sent, uint64_t received) {
  note("");
  printCounts("files", listed_);
  printCounts("created files", created_);
  printCounts("deleted files", deleted_);
  note("Number of regular files transferred: ", withCommas(sentFiles_));
  note("Total file size: ", number(totalBytes_), " bytes");
  note("Total transferred file size: ", number(sentBytes_), " bytes");
  note("Literal data: ", number(options_.isDryRun ? 0 : sentBytes_), " bytes");
  note("Matched data: 0 bytes");
  note("File list size: 0");
  note("File list generation time: 0.001 seconds");
  note("File list transfer time: 0.000 seconds");
  note("Total bytes sent: ", number(sent));
  note("Total bytes received: ", number(received));
}

int Report::finish() {
  if (progressLevel_ > 1) {
    printProgress(sentBytes_, totalBytes_);
    proc_.out().put('\n');
  }
  if (refusedDeletions_)
    complain(concat("Deletions stopped due to --max-delete limit (", refusedDeletions_, " skipped)"));
  // No protocol is spoken, so these are estimates of what it would have carried.
  const uint64_t sent = 30 + listBytes_ + (options_.isDryRun ? 3 * sentFiles_ : 43 * sentFiles_ + sentBytes_);
  const uint64_t received = 16 + (options_.isDryRun ? 3 : 19) * sentFiles_;
  const int level = options_.statsLevel.value_or(options_.verbosity > 0);
  if (level > 1)
    printStatistics(sent, received);
  if (level > 0) {
    const Nanoseconds wholeSeconds = (proc_.now() - start_) / kSecond;
    const auto traffic = static_cast<double>(sent + received);
    note("");
    note("sent ", number(sent), " bytes  received ", number(received), " bytes  ",
         decimal(traffic / (0.5 + static_cast<double>(wholeSeconds)), true), " bytes/sec");
    note("total size is ", number(totalBytes_), "  speedup is ",
         decimal(static_cast<double>(totalBytes_) / traffic, false), options_.isDryRun ? " (DRY RUN)" : "");
  } else {
    log(concat("sent ", sent, " bytes  received ", received, " bytes  total size ", totalBytes_));
  }
  if (hasErrors_) {
    complain(lastLine("some files/attrs were not transferred (see previous errors)", kPartialTransfer, 1394, "sender"));
    return kPartialTransfer;
  }
  if (hasVanished_) {
    complain("rsync warning: some files vanished before they could be transferred (code 24) at main.c(1394) "
             "[sender=3.5.0]");
    return kFilesVanished;
  }
  if (!refusedDeletions_)
    return 0;
  complain(lastLine("the --max-delete limit stopped deletions", kDeletionsStopped, 1394, "sender"));
  return kDeletionsStopped;
}

} // namespace vshvm::rsync
