// tar's command line.
#include "coreutils/archives/compressed_file.h"
#include "coreutils/archives/tar/job.h"
#include "coreutils/common/arguments.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/owners.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/sizes.h"
#include "text/prefix.h"
#include "vm/kernel/local_time.h"

#include <algorithm>

namespace vshvm {

extern const Command tarCommand;

namespace tar {
namespace {

constexpr std::string_view kUsageHint = "Try 'tar --help' or 'tar --usage' for more information.";

template <class... Parts> [[noreturn]] void badUsage(Process &proc, const Parts &...parts) {
  proc.die(kFailureStatus, parts..., '\n', kUsageHint);
}

// Called before anything that affects only the operands after it.
void takeOperands(Options &options) {
  for (const std::string_view operand : options.operands)
    options.items.push_back({Item::Kind::Name, String(operand), options.matching, options.recurses});
  options.operands.clear();
}

template <Item::Kind kKind> void addItem(Process & /*proc*/, Options &options, std::string_view text) {
  takeOperands(options);
  options.items.push_back({kKind, String(text), options.matching, kKind != Item::Kind::Name || options.recurses});
}

// Splits the text at blanks outside quotes, and applies the words as options.
void applyWords(Process &proc, Options &options, std::string_view text) {
  Vector<std::string_view> words;
  while (!(text = trim(text)).empty()) {
    String word;
    for (char quote = 0; !text.empty() && (quote || !isSpace(text[0])); text.remove_prefix(1)) {
      if (quote ? text[0] == quote : text[0] == '"' || text[0] == '\'') {
        quote = quote ? '\0' : text[0];
        continue;
      }
      text.remove_prefix(text[0] == '\\' && quote != '\'' && text.size() > 1);
      word += text[0];
    }
    proc.work(8 + word.size());
    words.push_back(word.empty() ? "" : options.words.emplace_back(Chunk::copyOf(word)).view());
  }
  if (const std::optional<int> status = parseOptions(proc, tarCommand, words, &options, options.operands))
    proc.exit(*status);
}

// Only the options that bear on the names after them may be in a list.
bool suitsList(std::string_view line) {
  constexpr std::string_view kNames[] = {
      "add-file", "anchored",  "directory",           "files-from", "ignore-case",
      "null",     "recursion", "verbatim-files-from", "wildcards",  "wildcards-match-slash"};
  if (!takePrefix(line, "--"))
    return line.size() > 2 && contains("CTX", line[1]);
  takePrefix(line, "no-");
  return line.starts_with("exclude") || std::find(std::begin(kNames), std::end(kNames),
                                                  line.substr(0, line.find_first_of("= \t"))) != std::end(kNames);
}

void addNamesFrom(Process &proc, Options &options, std::string_view path) {
  checkStack();
  Result<Reader> list = proc.openInput(path);
  if (!list)
    Job(proc, options).die(path, ": Cannot stat: ", list.error().message());
  const String askedBy = options.lists.empty() ? "command line" : options.lists.back().path;
  const InodeId file = list->file() ? list->file()->stat().id : 0;
  for (const Options::NameList &outer : options.lists) {
    if (outer.file == file) {
      options.hasBadList =
          proc.warn(path, ": file list requested from ", askedBy, " already read from ", outer.askedBy);
      return;
    }
  }
  options.hasNameList = true;
  options.lists.push_back({file, String(path), askedBy});
  const Chunk text = list->readAll();
  dieIfUnreadable(proc, *list, path, kFailureStatus);
  const bool hasNuls = !options.nullNames && contains(text.view().substr(0, text.view().find('\n')), '\0');
  if (hasNuls)
    proc.warn(path, ": file name read contains nul character");
  size_t number = 0;
  for (const std::string_view line : split(text.view(), options.nullNames || hasNuls ? '\0' : '\n')) {
    ++number;
    if (options.verbatimNames || hasNuls || !trim(line).starts_with('-')) {
      if (!line.empty())
        addItem<Item::Kind::Name>(proc, options, line);
    } else if (suitsList(trim(line))) {
      applyWords(proc, options, line);
    } else {
      options.hasBadList = proc.warn(path, ':', number, ": unrecognized option");
    }
  }
  options.lists.pop_back();
}

template <bool kValue> void setNullNames(Process & /*proc*/, Options &options, std::string_view /*none*/) {
  options.nullNames = options.verbatimNames = kValue;
}

void addExclusionsFrom(Process &proc, Options &options, std::string_view path) {
  Result<Reader> list = proc.openInput(path);
  if (!list)
    Job(proc, options).die(path, ": ", list.error().message());
  for (std::string_view line; list->readLine(line);) {
    while (!line.empty() && isSpace(line.back()))
      line.remove_suffix(1);
    if (!line.empty())
      addItem<Item::Kind::Exclusion>(proc, options, line);
  }
  dieIfUnreadable(proc, *list, path, kFailureStatus);
}

void excludeAll(Process &proc, Options &options, std::string_view patterns) {
  for (const std::string_view pattern : split(patterns, ' '))
    addItem<Item::Kind::Exclusion>(proc, options, pattern);
}
void excludeVersionControl(Process &proc, Options &options, std::string_view /*none*/) {
  excludeAll(proc, options,
             ".git .gitignore .gitattributes .gitmodules .hg .hgignore .hgtags .svn .bzr .bzrignore .bzrtags CVS "
             ".cvsignore RCS SCCS _darcs");
}
void excludeBackups(Process &proc, Options &options, std::string_view /*none*/) {
  excludeAll(proc, options, ".#* *~ #*#");
}

using Keeps = ExclusionTag::Keeps;

template <Keeps kKeeps> void addTag(Process & /*proc*/, Options &options, std::string_view name) {
  options.tags.push_back({kKeeps, name.data() ? name : "CACHEDIR.TAG"});
}
template <bool kRecurses> void addIgnoreFile(Process & /*proc*/, Options &options, std::string_view name) {
  options.ignoreFiles.push_back({name, kRecurses});
}
void excludeIgnored(Process & /*proc*/, Options &options, std::string_view /*none*/) {
  options.ignoreFiles.insert(options.ignoreFiles.end(),
                             {{".cvsignore", false}, {".gitignore", true}, {".bzrignore", true}, {".hgignore", true}});
}

void askForBackups(Process &proc, Options &options, std::string_view kind) {
  DestinationOptions::askForBackups(proc, options.backups, kind);
  options.backups.makesBackups = kind != "none" && kind != "off";
}
void setSuffix(Process &proc, Options &options, std::string_view suffix) {
  DestinationOptions::setSuffix(proc, options.backups, suffix);
}

template <auto kMember, bool kValue> void setMatching(Process & /*proc*/, Options &options, std::string_view /*none*/) {
  takeOperands(options);
  options.matching.*kMember = kValue;
}

template <bool kValue> void setRecursion(Process & /*proc*/, Options &options, std::string_view /*none*/) {
  takeOperands(options);
  options.recurses = kValue;
}

template <Operation kOperation> void setOperation(Process &proc, Options &options, std::string_view /*none*/) {
  if (options.operation != Operation::None && options.operation != kOperation)
    badUsage(proc, "You may not specify more than one '-Acdtrux', '--delete' or  '--test-label' option");
  options.operation = kOperation;
  options.verbosity += kOperation == Operation::List;
}

void raiseVerbosity(Process & /*proc*/, Options &options, std::string_view /*none*/) { ++options.verbosity; }

void setProgram(Process & /*proc*/, Options &options, std::string_view command) {
  options.program = command;
  for (const CompressionFormat &format : compressionFormats()) {
    if (command == format.program) {
      options.compression = format.compression;
      options.program = {};
    }
  }
}

void setFormat(Process &proc, Options &options, std::string_view name) {
  if (name != "gnu" && name != "oldgnu" && name != "ustar" && name != "pax" && name != "posix" && name != "v7")
    badUsage(proc, name, ": Invalid archive format");
  options.format = name == "ustar"         ? Format::Ustar
                   : name == "v7"          ? Format::Version7
                   : name.starts_with('p') ? Format::Pax
                                           : Format::Gnu;
}

size_t parseCount(Process &proc, std::string_view text, int64_t least, std::string_view complaint) {
  const int64_t count = parseInteger(text).value_or(-1);
  if (count < least || count > INT32_MAX / static_cast<int>(kBlockSize))
    badUsage(proc, text, complaint);
  return count;
}
void setBlocking(Process &proc, Options &options, std::string_view text) {
  options.recordSize = kBlockSize * parseCount(proc, text, 1, ": Invalid blocking factor");
}
void setRecordSize(Process &proc, Options &options, std::string_view text) {
  const ParsedSize size = parseSize(text, "bBGKkMm");
  if (!size.isValid() || size.value == 0 || size.value > INT32_MAX)
    badUsage(proc, text, ": Invalid record size");
  if (size.value % kBlockSize)
    badUsage(proc, "Record size must be a multiple of 512.");
  options.recordSize = size.value;
}
void setStrip(Process &proc, Options &options, std::string_view text) {
  options.stripComponents = parseCount(proc, text, 0, ": Invalid number of elements");
}

void setOccurrence(Process &proc, Options &options, std::string_view text) {
  options.occurrence = text.data() ? parseCount(proc, text, 0, ": Invalid number") : 1;
}

// NAME, ID or NAME:ID
template <bool kIsGroup> void setOwner(Process &proc, Options &options, std::string_view text) {
  const std::string_view digits = text.substr(text.find(':') + 1);
  std::string_view name = text.substr(0, text.find(':'));
  std::optional<AccountId> id = parseIdOperand(digits);
  if (!id && !digits.empty() && (contains(text, ':') || isAllDigits(digits)))
    Job(proc, options).die(text, ": Invalid owner or group ID");
  Accounts accounts(proc);
  if (!id)
    id = kIsGroup ? accounts.groupId(name) : accounts.userId(name);
  else if (name.empty() || !contains(text, ':'))
    name = kIsGroup ? accounts.groupName(*id) : accounts.userName(*id);
  std::optional<NamedOwner> &owner = kIsGroup ? options.group : options.user;
  owner = NamedOwner{String(name), id};
}

void setMode(Process &proc, Options &options, std::string_view text) {
  if (!(options.mode = ModeChange::parse(text)))
    Job(proc, options).die("Invalid mode given on option");
}

template <auto kMember> void setDate(Process &proc, Options &options, std::string_view text) {
  if (text.starts_with('/') || text.starts_with('.')) {
    const Result<Stat> sample = proc.files().stat(text);
    if (!sample)
      badUsage(proc, text, ": Cannot stat: ", sample.error().message(), "\ntar: Date sample file not found");
    options.*kMember = Instant::fromNanoseconds(sample->modified);
  } else if (!(options.*kMember = parseDatePhrase(text, Instant::fromNanoseconds(proc.now()), localTimeZone(proc)))) {
    badUsage(proc, "unknown date format ", quoted(proc, text));
  }
}

void addTransforms(Process &proc, Options &options, std::string_view text) {
  if (const String problem = options.transforms.add(proc, text); !problem.empty())
    badUsage(proc, problem);
}

void setSnapshot(Process & /*proc*/, Options &options, std::string_view path) {
  options.snapshot = path;
  options.isIncremental = true;
}
void setLevel(Process &proc, Options &options, std::string_view text) {
  options.level = parseCount(proc, text, 0, ": Invalid incremental level value");
}
void notePaxOptions(Process & /*proc*/, Options &options, std::string_view /*keywords*/) {
  options.hasPaxOptions = true;
}

constexpr Option kOptions[] = {
    handler<setOperation<Operation::Create>>('c', "create", "", "make a new archive"),
    handler<setOperation<Operation::Extract>>('x', "extract", "", "make files of the members"),
    handler<setOperation<Operation::Extract>>(0, "get", "", ""),
    handler<setOperation<Operation::List>>('t', "list", "", "show the members"),
    handler<setOperation<Operation::Append>>('r', "append", "", "add files to the end"),
    handler<setOperation<Operation::Update>>('u', "update", "", "add the files that are newer than their members"),
    handler<setOperation<Operation::Concatenate>>('A', "concatenate", "", "add the members of other archives"),
    handler<setOperation<Operation::Concatenate>>(0, "catenate", "", ""),
    handler<setOperation<Operation::Compare>>('d', "diff", "", "show how files differ from the members"),
    handler<setOperation<Operation::Compare>>(0, "compare", "", ""),
    handler<setOperation<Operation::Delete>>(0, "delete", "", "remove members"),
    value<&Options::archive>('f', "file", "ARCHIVE", "the archive; - is standard input or output, the default"),
    handler<addItem<Item::Kind::Directory>>('C', "directory", "DIR", "change to DIR for the names that follow"),
    handler<raiseVerbosity>('v', "verbose", "", "show each name; twice, its details"),
    flag<&Options::compression, Compression::Gzip>('z', "gzip", "compress with gzip; reading a file detects it"),
    flag<&Options::compression, Compression::Gzip>(0, "gunzip", ""),
    flag<&Options::compression, Compression::Gzip>(0, "ungzip", ""),
    flag<&Options::compression, Compression::Bzip2>('j', "bzip2", "compress with bzip2"),
    flag<&Options::compression, Compression::Xz>('J', "xz", "compress with xz"),
    flag<&Options::compression, Compression::Zstd>(0, "zstd", "compress with zstd"),
    flag<&Options::compression, Compression::Lzma>(0, "lzma", "compress with lzma"),
    flag<&Options::compressesBySuffix>('a', "auto-compress", "compress as the archive's suffix says"),
    handler<setProgram>('I', "use-compress-program", "COMMAND", "compress with COMMAND, which must take -d"),
    handler<setFormat>('H', "format", "FORMAT", "gnu, ustar, pax or v7"),
    flag<&Options::format, Format::Version7>(0, "old-archive", "the same as --format=v7"),
    flag<&Options::format, Format::Version7>(0, "portability", ""),
    flag<&Options::format, Format::Pax>(0, "posix", "the same as --format=pax"),
    handler<setBlocking>('b', "blocking-factor", "N", "pad the archive to N blocks of 512 bytes"),
    handler<setRecordSize>(0, "record-size", "SIZE", "the same in bytes"),
    flag<&Options::ignoreZeros>('i', "ignore-zeros", "read past the blocks that end an archive"),
    handler<addNamesFrom>('T', "files-from", "FILE", "take names from FILE"),
    handler<setNullNames<true>>(0, "null", "", "NUL ends each of those names, and none is an option"),
    handler<setNullNames<false>>(0, "no-null", "", "a newline does"),
    flag<&Options::verbatimNames>(0, "verbatim-files-from", "a line that starts with a dash is a name too"),
    flag<&Options::verbatimNames, false>(0, "no-verbatim-files-from", "it is an option, such as -C DIR"),
    handler<addItem<Item::Kind::Name>>(0, "add-file", "NAME", "a name that may start with a dash"),
    handler<addItem<Item::Kind::Exclusion>>(0, "exclude", "PATTERN", "leave out what matches"),
    handler<addExclusionsFrom>('X', "exclude-from", "FILE", "take such patterns from FILE"),
    handler<excludeVersionControl>(0, "exclude-vcs", "", "leave out the files of version control"),
    handler<excludeBackups>(0, "exclude-backups", "", "leave out editors' backups"),
    handler<addTag<Keeps::Tag>>(0, "exclude-tag", "FILE", "from a directory that has FILE, add only that"),
    handler<addTag<Keeps::Directory>>(0, "exclude-tag-under", "FILE", "add such a directory empty"),
    handler<addTag<Keeps::Nothing>>(0, "exclude-tag-all", "FILE", "leave it out"),
    handler<addTag<Keeps::Tag>>(0, "exclude-caches", "", "the same as --exclude-tag=CACHEDIR.TAG"),
    handler<addTag<Keeps::Directory>>(0, "exclude-caches-under", "", "likewise for --exclude-tag-under"),
    handler<addTag<Keeps::Nothing>>(0, "exclude-caches-all", "", "likewise for --exclude-tag-all"),
    handler<addIgnoreFile<false>>(0, "exclude-ignore", "FILE", "take patterns for each directory from its FILE"),
    handler<addIgnoreFile<true>>(0, "exclude-ignore-recursive", "FILE", "the same, for all that is under it"),
    handler<excludeIgnored>(0, "exclude-vcs-ignores", "", "the same for .gitignore and the like"),
    handler<setOccurrence>(0, "occurrence", "[N]", "take only the Nth member of each name, or the first"),
    value<&Options::startingFile>('K', "starting-file", "NAME", "pass over the members before NAME"),
    handler<setMatching<&Matching::wildcards, true>>(0, "wildcards", "", "names of members are patterns"),
    handler<setMatching<&Matching::wildcards, false>>(0, "no-wildcards", "", "patterns are plain text"),
    handler<setMatching<&Matching::anchored, true>>(0, "anchored", "", "patterns match from the start of a name"),
    handler<setMatching<&Matching::anchored, false>>(0, "no-anchored", "", "patterns also match after any /"),
    handler<setMatching<&Matching::ignoreCase, true>>(0, "ignore-case", "", "patterns match in either case"),
    handler<setMatching<&Matching::ignoreCase, false>>(0, "no-ignore-case", "", "case matters"),
    handler<setMatching<&Matching::wildcardsMatchSlash, true>>(0, "wildcards-match-slash", "", "* matches /"),
    handler<setMatching<&Matching::wildcardsMatchSlash, false>>(0, "no-wildcards-match-slash", "", "* stops at /"),
    handler<setRecursion<true>>(0, "recursion", "", "a directory stands for all that is in it"),
    handler<setRecursion<false>>(0, "no-recursion", "", "a directory stands only for itself"),
    handler<setDate<&Options::newerThan>>('N', "newer", "DATE", "add only files modified since DATE"),
    handler<setDate<&Options::newerThan>>(0, "newer-mtime", "DATE", ""),
    handler<setDate<&Options::newerThan>>(0, "after-date", "DATE", ""),
    flag<&Options::absoluteNames>('P', "absolute-names", "keep a leading / or .. in names"),
    handler<setStrip>(0, "strip-components", "N", "when extracting, drop the first N parts of names"),
    handler<addTransforms>(0, "transform", "s/OLD/NEW/", "change names as sed would"),
    handler<addTransforms>(0, "xform", "s/OLD/NEW/", ""),
    flag<&Options::showTransformed>(0, "show-transformed-names", "show names as they are after that"),
    flag<&Options::showTransformed>(0, "show-stored-names", ""),
    value<&Options::topLevel>(0, "one-top-level", "[DIR]", "extract into DIR, or one named after the archive"),
    flag<&Options::dereference>('h', "dereference", "add what symbolic links point to"),
    flag<&Options::hardDereference>(0, "hard-dereference", "add each hard link as a file of its own"),
    flag<&Options::removeFiles>(0, "remove-files", "remove files once they are added"),
    flag<&Options::ignoreFailedRead>(0, "ignore-failed-read", "only warn of files that cannot be read"),
    handler<setOwner<false>>(0, "owner", "NAME[:ID]", "the owner of added members"),
    handler<setOwner<true>>(0, "group", "NAME[:ID]", "their group"),
    handler<setMode>(0, "mode", "CHANGES", "change their modes as chmod would"),
    handler<setDate<&Options::modified>>(0, "mtime", "DATE", "their time, or a file that has it"),
    flag<&Options::clampTime>(0, "clamp-mtime", "use that time only for newer files"),
    flag<&Options::numericOwner>(0, "numeric-owner", "use numbers for owners, not names"),
    flag<&Options::toStdout>('O', "to-stdout", "extract to standard output"),
    value<&Options::command>(0, "to-command", "COMMAND", "extract to COMMAND, with TAR_FILENAME and others set"),
    flag<&Options::ignoresCommandErrors>(0, "ignore-command-error", "ignore its status"),
    flag<&Options::ignoresCommandErrors, false>(0, "no-ignore-command-error", "do not"),
    handler<askForBackups>(0, "backup", "[KIND]", "keep a file that is in the way under another name"),
    handler<setSuffix>(0, "suffix", "SUFFIX", "what such names end in, by default ~"),
    flag<&Options::oldFiles, OldFiles::Keep>('k', "keep-old-files", "fail for a file that exists"),
    flag<&Options::oldFiles, OldFiles::Skip>(0, "skip-old-files", "pass over a file that exists"),
    flag<&Options::oldFiles, OldFiles::KeepNewer>(0, "keep-newer-files", "replace only older files"),
    flag<&Options::oldFiles, OldFiles::Overwrite>(0, "overwrite", "write into a file that exists"),
    flag<&Options::oldFiles, OldFiles::Replace>('U', "unlink-first", "put a new file in its place, the default"),
    flag<&Options::emptiesDirectories>(0, "recursive-unlink", "first remove a directory with all that is in it"),
    flag<&Options::keepsDirectoryModes>(0, "no-overwrite-dir", "leave the mode and owner of a directory that exists"),
    flag<&Options::keepsDirectoryModes, false>(0, "overwrite-dir", "set them"),
    flag<&Options::keepsDirectoryLinks>(0, "keep-directory-symlink", "extract through a link to a directory"),
    flag<&Options::hasSameOrder>('s', "same-order", "the names are in the archive's order (no effect)"),
    flag<&Options::hasSameOrder>(0, "preserve-order", ""),
    handler<setSnapshot>('g', "listed-incremental", "FILE",
                         "add only what changed since the snapshot in FILE, and renew that"),
    flag<&Options::isIncremental>('G', "incremental",
                                  "list what each directory holds; when extracting, delete the rest"),
    handler<setLevel>(0, "level", "N", "with 0, disregard the old snapshot"),
    flag<&Options::verifies>('W', "verify", "compare what was written with the files"),
    flag<&Options::checksLinks>('l', "check-links", "warn if only some names of a file are added"),
    value<&Options::indexFile>(0, "index-file", "FILE", "write the listing to FILE"),
    flag<&Options::touch>('m', "touch", "do not restore times"),
    flag<&Options::samePermissions>('p', "preserve-permissions", "restore modes in spite of the umask, as root does"),
    flag<&Options::samePermissions>(0, "same-permissions", ""),
    flag<&Options::samePermissions, false>(0, "no-same-permissions", "apply the umask"),
    flag<&Options::fullTime>(0, "full-time", "show seconds"),
    flag<&Options::utc>(0, "utc", "show times in UTC"),
    flag<&Options::totals>(0, "totals", "say how many bytes were written"),
    noEffect(0, "sort", "ORDER", "the order within directories, which is always by name"),
    flag<&Options::sameOwner, false>('o', "no-same-owner", "do not restore owners"),
    flag<&Options::sameOwner>(0, "same-owner", "restore owners, as root does by default"),
    noEffect('S', "sparse", "", "save holes compactly"),
    noEffect('B', "read-full-records", "", "join short reads"),
    noEffect(0, "force-local", "", "a colon in ARCHIVE names no host"),
    flag<&Options::staysOnMount>(0, "one-file-system", "stay on one file system"),
    noEffect(0, "hole-detection", "METHOD", "how to find holes"),
    noEffect(0, "sparse-version", "VERSION", "how to save them"),
    noEffect(0, "no-check-device", "", "ignore device numbers in a snapshot"),
    noEffect(0, "delay-directory-restore", "", "set the modes of directories last"),
    noEffect(0, "atime-preserve", "[METHOD]", "keep access times"),
    value<&Options::warnings>(0, "warning", "KEYWORD",
                              "give warnings of that kind, or with no-KEYWORD or none, do not"),
    handler<notePaxOptions>(0, "pax-option", "KEYWORDS", "choose pax records (no effect)"),
    noEffect(0, "checkpoint", "[N]", "report progress"),
    noEffect(0, "acls", "", "keep access control lists"),
    noEffect(0, "no-acls", "", "do not"),
    noEffect(0, "xattrs", "", "keep extended attributes"),
    noEffect(0, "no-xattrs", "", "do not"),
};

// `tar czf A B` is `tar -c -z -f A B`. The new words point into `letters`.
Vector<std::string_view> expandOldStyle(Process &proc, Args arguments, String &letters) {
  Vector<std::string_view> words;
  if (!arguments.empty() && !arguments[0].starts_with('-')) {
    for (const char letter : arguments[0])
      append(letters, '-', letter);
    arguments = arguments.subspan(1);
  }
  for (size_t offset = 0; offset < letters.size(); offset += 2) {
    words.push_back(std::string_view(letters).substr(offset, 2));
    const char letter = letters[offset + 1];
    if (std::none_of(std::begin(kOptions), std::end(kOptions),
                     [&](const Option &option) { return option.letter == letter && !option.argument.empty(); }))
      continue;
    if (arguments.empty())
      badUsage(proc, "Old option '", letter, "' requires an argument.");
    words.push_back(arguments[0]);
    arguments = arguments.subspan(1);
  }
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

void checkCombination(Process &proc, const Options &options) {
  const Operation operation = options.operation;
  const bool reads = operation == Operation::Extract || operation == Operation::List || operation == Operation::Compare;
  const auto forbid = [&](bool isWrong, std::string_view option) {
    if (isWrong)
      badUsage(proc, '\'', option, "' cannot be used with '",
               split("- -c -x -t -r -u -A -d --delete", ' ')[static_cast<size_t>(operation)], '\'');
  };
  forbid(options.occurrence && !reads && operation != Operation::Delete, "--occurrence");
  forbid(options.hasSameOrder && !reads, "--same-order");
  forbid(options.verifies && (reads || operation == Operation::Delete), "--verify");
  if (options.verifies && (options.compression != Compression::None || !options.program.empty()))
    badUsage(proc, "Cannot verify compressed archives");
  if (options.verifies && options.archive == "-")
    proc.die(kFailureStatus, "Cannot verify stdin/stdout archive\ntar: Error is not recoverable: exiting now");
  if (options.hasPaxOptions && options.format != Format::Pax && !reads)
    badUsage(proc, "--pax-option can be used only on POSIX archives");
  if (options.isIncremental && (options.format == Format::Ustar || options.format == Format::Version7))
    badUsage(proc, "GNU features wanted on incompatible archive format");
  if (options.snapshot && options.newerThan)
    badUsage(proc, "'--listed-incremental' cannot be used with '--newer'");
  if (options.level && !options.snapshot)
    proc.warn("--level is meaningless without --listed-incremental");
  // A snapshot knows directories by their names alone.
  const auto isDirectory = [](const Item &item) { return item.kind == Item::Kind::Directory; };
  if (options.snapshot && !reads && std::count_if(options.items.begin(), options.items.end(), isDirectory) > 1)
    badUsage(proc, "Only one -C option is allowed with --listed-incremental");
}

int runTar(Process &proc, const Command &command, Args arguments) {
  Options options;
  String letters;
  proc.name = "tar";
  options.archive = proc.getenv("TAPE").value_or("-");
  if (const std::optional<std::string_view> usual = proc.getenv("TAR_OPTIONS"))
    applyWords(proc, options, *usual);
  if (!options.operands.empty())
    badUsage(proc, "non-option arguments in TAR_OPTIONS");
  if (const std::optional<int> status =
          parseOptions(proc, command, expandOldStyle(proc, arguments, letters), &options, options.operands))
    return *status;
  takeOperands(options);

  const Operation operation = options.operation;
  if (operation == Operation::None)
    badUsage(proc, "You must specify one of the '-Acdtrux', '--delete' or '--test-label' options");
  if (operation == Operation::Create && !options.hasNameList &&
      std::none_of(options.items.begin(), options.items.end(),
                   [](const Item &item) { return item.kind == Item::Kind::Name; }))
    badUsage(proc, "Cowardly refusing to create an empty archive");
  if (options.occurrence && !options.hasNameList && options.items.empty())
    badUsage(proc, "--occurrence is meaningless without a file list");
  if (operation >= Operation::Append && operation != Operation::Compare &&
      (options.compression != Compression::None || !options.program.empty()))
    badUsage(proc, "Cannot update compressed archives");
  if (operation >= Operation::Append && operation <= Operation::Concatenate && options.archive == "-")
    badUsage(proc, "Options '-Aru' are incompatible with '-f -'");
  for (const CompressionFormat &format : compressionFormats())
    if (options.compressesBySuffix && operation == Operation::Create &&
        (options.archive.ends_with(format.suffix) || options.archive.ends_with(format.tarSuffix)))
      options.compression = format.compression;
  if (const std::string_view name = baseName(options.archive); options.topLevel && options.topLevel->empty())
    options.topLevel = name.substr(0, std::min(name.rfind(".tar"), name.rfind('.')));
  if (options.hasPaxOptions && !options.format)
    options.format = Format::Pax;
  checkCombination(proc, options);
  if (options.utc && options.verbosity)
    ++options.verbosity;
  Job job(proc, options);
  return run(job);
}

} // namespace
} // namespace tar

extern constexpr Command tarCommand = {.name = "tar",
                                       .usage = "-c|-x|-t|-r|-u|-A|-d [OPTION]... [NAME]...",
                                       .summary = "Save files together in an archive, and list or restore them.",
                                       .options = tar::kOptions,
                                       .usageStatus = tar::kUsageStatus,
                                       .version = "(GNU tar) 1.34",
                                       .usageHint = tar::kUsageHint,
                                       .main = tar::runTar};

} // namespace vshvm
