#include "coreutils/common/arguments.h"
#include "coreutils/common/in_place.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/paths.h"
#include "coreutils/compare/patch/ed_script.h"
#include "coreutils/compare/patch/patched_text.h"
#include "coreutils/compare/patch/rejects.h"
#include "coreutils/files/destinations.h"
#include "text/quote.h"

#include <algorithm>
#include <tuple>

namespace vshvm {
namespace patch {
namespace {

constexpr unsigned kTypeBits = 0170000, kSymlinkType = 0120000;

enum class Quoting : uint8_t { Literal, Shell, ShellAlways, C, Escape };

struct PatchOptions {
  std::optional<int64_t> strip;
  int64_t fuzz = 2;
  bool reverse = false, forward = false, force = false, batch = false, silent = false, dryRun = false;
  bool backup = false, backupIfMismatch = true, posix = false, removesEmpty = false, ignoresSpace = false,
       binary = false;
  std::optional<std::string_view> input, output, rejectFile, directory, suffix, prefix, namePrefix, backupKind;
  std::optional<std::string_view> merge, rejectFormat;
  std::string_view readOnly = "warn";
  Quoting quoting = Quoting::Shell;
};

int64_t parseCount(Process &proc, std::string_view text, std::string_view what) {
  const std::optional<int64_t> count = parseInteger(text);
  if (count < 0)
    proc.die(kTroubleStatus, "**** ", what, ' ', quoteForShell(text), count ? " is negative" : " is not a number");
  return count.value_or(0);
}
void setStrip(Process &proc, PatchOptions &options, std::string_view text) {
  options.strip = parseCount(proc, text, "strip count");
}
void setFuzz(Process &proc, PatchOptions &options, std::string_view text) {
  options.fuzz = parseCount(proc, text, "fuzz factor");
}

void setQuoting(Process &proc, PatchOptions &options, std::string_view style) {
  using enum Quoting;
  options.quoting = choose<Quoting>(
      proc, "quoting style", style,
      {{"literal", Literal}, {"shell", Shell}, {"shell-always", ShellAlways}, {"c", C}, {"escape", Escape}});
}

constexpr Option kOptions[] = {
    handler<setStrip>('p', "strip", "N", "drop the first N parts of names; without it, all but the last"),
    value<&PatchOptions::input>('i', "input", "FILE", "read the patch from FILE"),
    value<&PatchOptions::output>('o', "output", "FILE", "write the result to FILE"),
    value<&PatchOptions::directory>('d', "directory", "DIR", "change to DIR first"),
    flag<&PatchOptions::reverse>('R', "reverse", "undo the patch"),
    flag<&PatchOptions::forward>('N', "forward", "skip a patch that seems to be applied already"),
    flag<&PatchOptions::batch>('t', "batch", "undo such a patch"),
    flag<&PatchOptions::force>('f', "force", "apply such a patch as it is"),
    handler<setFuzz>('F', "fuzz", "N", "let N lines of context differ at each end, 2 by default"),
    flag<&PatchOptions::ignoresSpace>('l', "ignore-whitespace", "any run of blanks matches any other"),
    flag<&PatchOptions::binary>(0, "binary", "do not strip CR from the patch"),
    flag<&PatchOptions::dryRun>(0, "dry-run", "change nothing"),
    flag<&PatchOptions::removesEmpty>('E', "remove-empty-files", "remove files that end up empty"),
    value<&PatchOptions::rejectFile>('r', "reject-file", "FILE", "save failed hunks in FILE; - discards them"),
    flag<&PatchOptions::backup>('b', "backup", "keep each original"),
    flag<&PatchOptions::backupIfMismatch>(0, "backup-if-mismatch",
                                          "keep it unless the patch fits exactly, the default"),
    flag<&PatchOptions::backupIfMismatch, false>(0, "no-backup-if-mismatch", "do not"),
    value<&PatchOptions::suffix>('z', "suffix", "SUFFIX", "of backups, .orig by default"),
    value<&PatchOptions::prefix>('B', "prefix", "PREFIX", "put PREFIX before their names"),
    value<&PatchOptions::namePrefix>('Y', "basename-prefix", "PREFIX", "put PREFIX before the last part of them"),
    value<&PatchOptions::backupKind>('V', "version-control", "KIND", "name them as cp --backup=KIND does"),
    value<&PatchOptions::merge>(0, "merge", "[STYLE]", "mark conflicts in the file; diff3 also shows the old lines"),
    value<&PatchOptions::rejectFormat>(0, "reject-format", "FORMAT", "context or unified; by default, as the patch is"),
    value<&PatchOptions::readOnly>(0, "read-only", "ACTION", "for such a file: ignore, warn or fail"),
    flag<&PatchOptions::posix>(0, "posix", "take the first name that exists, and keep empty files"),
    handler<setQuoting>(0, "quoting-style", "STYLE", "show names as literal, shell, shell-always, c or escape"),
    flag<&PatchOptions::silent>('s', "silent", "show only failures"),
    flag<&PatchOptions::silent>(0, "quiet", ""),
    noEffect('u', "unified", "", "the patch is a unified diff, which is detected"),
    noEffect('c', "context", "", "it is a context diff"),
    noEffect('n', "normal", "", "it is a normal diff"),
    noEffect('e', "ed", "", "it is an ed script"),
    noEffect(0, "verbose", "", "say more"),
    noEffect('g', "get", "N", "check files out of version control"),
};

String plural(int64_t count, std::string_view noun) { return concat(count, ' ', noun, count == 1 ? "" : "s"); }

class Patcher {
public:
  Patcher(Process &proc, const PatchOptions &options, Args operands)
      : proc_(proc), options_(options), out_(proc.out()), files_(proc.files()) {
    if (!operands.empty())
      namedFile_ = operands[0];
  }

  int status() const { return status_; }

  void apply(FilePatch &patch) {
    for (String *name : {&patch.before.name, &patch.after.name, &patch.indexName})
      *name = stripped(*name);
    if (options_.reverse)
      patch.reverse();
    const String source = namedFile_ ? String(*namedFile_) : chooseFile(patch);
    if (source.empty())
      return reportMissingFile(patch);
    if (patch.isBinary) {
      status_ = kDifferStatus;
      return say("File ", quote(source), ": git binary diffs are not supported.\n");
    }
    const Result<Stat> file = files_.stat(source);
    if (file && !file->isRegular()) {
      say("File ", quote(source), " is not a regular file -- refusing to patch\n");
      return reportRejects(patch, patch.hunks, source, true);
    }
    if (file && !proc_.permits(*file, kMayWrite) && !options_.output && options_.readOnly != "ignore") {
      say("File ", quote(source), " is read-only; ",
          options_.readOnly == "warn" ? "trying to patch anyway\n" : "refusing to patch\n");
      if (options_.readOnly != "warn")
        return reportRejects(patch, patch.hunks, source, true);
    }
    if (!confirmExistence(patch, source, file))
      return reportRejects(patch, patch.hunks, {}, true);
    const Result<Chunk> original = file ? proc_.readFile(source) : Chunk();
    if (!original)
      die("Can't open file ", quote(source), " : ", original.error().message());
    change(patch, source, original->view(), file ? file->mode : 0666 & ~proc_.umask);
  }

private:
  enum class Answer : uint8_t { Keep, Reverse, Skip };

  template <class... Parts> void say(const Parts &...parts) {
    options_.output == "-" ? proc_.printError(parts...) : out_.print(parts...);
  }
  template <class... Parts> [[noreturn]] void die(const Parts &...parts) {
    proc_.die(kTroubleStatus, "**** ", parts...);
  }

  String quote(std::string_view name) const {
    if (options_.quoting == Quoting::Shell || options_.quoting == Quoting::ShellAlways)
      return options_.quoting == Quoting::Shell ? quoteForShell(name) : quoteName(name);
    if (options_.quoting == Quoting::Literal)
      return String(name);
    const std::string_view mark = options_.quoting == Quoting::C ? "\"" : "";
    String text(mark);
    appendCEscaped(text, name, proc_.usesUtf8(), mark);
    return text += mark;
  }

  String stripped(std::string_view name) const {
    for (int64_t left = options_.strip.value_or(INT64_MAX); left && !name.empty(); --left) {
      if (!contains(name, '/'))
        return String(options_.strip ? "" : name);
      name.remove_prefix(std::min(name.find_first_not_of('/', name.find('/')), name.size()));
    }
    return String(name);
  }

  // Of the names that exist, the one with the fewest parts and then the shortest.
  String chooseFile(const FilePatch &patch) {
    const auto rank = [](std::string_view name) {
      return std::tuple(std::count(name.begin(), name.end(), '/'), baseName(name).size(), name.size());
    };
    String best;
    for (const String &name : {patch.before.name, patch.after.name, patch.indexName}) {
      if (name.starts_with('/') || name.starts_with("../") || contains(name, "/../")) {
        say("Ignoring potentially dangerous file name ", quote(name), '\n');
        return {};
      }
      if (!name.empty() && files_.stat(name) &&
          (best.empty() || (!patch.isGit && !options_.posix && rank(name) < rank(best))))
        best = name;
    }
    const bool createsFile = patch.before.isAbsent || (!patch.hunks.empty() && patch.hunks[0].oldStart == 0 &&
                                                       patch.hunks[0].without('+').empty());
    return !best.empty() ? best : createsFile ? patch.after.name : patch.after.isAbsent ? patch.before.name : "";
  }

  void reportMissingFile(const FilePatch &patch) {
    if (!options_.silent)
      say("can't find file to patch at input line ", patch.firstLineNumber,
          options_.strip ? "\nPerhaps you used the wrong -p or --strip option?\n"
                         : "\nPerhaps you should have used the -p or --strip option?\n");
    if (!patch.leadingText.empty()) {
      say("The text leading up to this was:\n--------------------------\n");
      for (const std::string_view line : patch.leadingText)
        say('|', line);
      say("--------------------------\n");
    }
    if (options_.batch || options_.force)
      say("No file to patch.  Skipping patch.\n");
    else
      say("File to patch: \nSkip this patch? [y] \n", options_.silent ? "" : "Skipping patch.\n");
    reportRejects(patch, patch.hunks, {}, true);
  }

  // There is no terminal to ask, so each question gets its default answer.
  Answer askToReverse(std::string_view reason) {
    if (options_.force) {
      say(reason, "  Applying it anyway.\n");
      return Answer::Keep;
    }
    if (options_.batch && !options_.forward) {
      say(reason, options_.reverse ? "  Ignoring -R.\n" : "  Assuming -R.\n");
      return Answer::Reverse;
    }
    if (options_.forward)
      say(reason, "  Skipping patch.\n");
    else
      say(reason, options_.reverse ? "  Ignore" : "  Assume", " -R? [n] \nApply anyway? [n] \n",
          options_.silent ? "" : "Skipping patch.\n");
    return Answer::Skip;
  }

  bool confirmExistence(FilePatch &patch, std::string_view path, const Result<Stat> &file) {
    if (file ? !patch.before.isAbsent || !file->size : !patch.after.isAbsent)
      return true;
    const Answer answer = askToReverse(concat("The next patch", options_.reverse ? ", when reversed," : "", " would ",
                                              file ? "create" : "delete", " the file ", quote(path),
                                              file ? ",\nwhich already exists!" : ",\nwhich does not exist!"));
    if (answer == Answer::Reverse)
      patch.reverse();
    return answer != Answer::Skip;
  }

  // Whether the first hunk fits backwards with less fuzz than forwards.
  bool seemsReversed(const PatchedText &text, const Hunk &hunk) const {
    Hunk reversed = hunk;
    reversed.reverse();
    for (int64_t fuzz = 0; fuzz <= std::min<int64_t>(options_.fuzz, std::ssize(hunk.lines)) && !text.locate(hunk, fuzz);
         ++fuzz)
      if (text.locate(reversed, fuzz))
        return true;
    return false;
  }

  // False if it does not fit. Otherwise it notes whether it was exact.
  bool applyHunk(PatchedText &text, const Hunk &hunk, size_t number, bool &isExact) {
    for (int64_t fuzz = 0; fuzz <= std::min<int64_t>(options_.merge ? 0 : options_.fuzz, std::ssize(hunk.lines));
         ++fuzz) {
      if (const std::optional<int64_t> start = text.locate(hunk, fuzz)) {
        const int64_t line = *start + text.growth() + 1;
        text.apply(hunk, *start);
        isExact &= !fuzz && !text.offset();
        if ((fuzz || text.offset()) && !options_.silent && !options_.merge)
          say("Hunk #", number, " succeeded at ", line, fuzz ? concat(" with fuzz ", fuzz) : "",
              text.offset() ? concat(" (offset ", plural(text.offset(), "line"), ')') : "", ".\n");
        return true;
      }
    }
    if (options_.merge) {
      reportMerge(number, text.merge(hunk, options_.merge == "diff3"));
      isExact = false;
      return true;
    }
    if (!options_.silent)
      say("Hunk #", number, " FAILED at ", hunk.oldStart + text.growth() + 1,
          !hunk.lines.empty() && text.hasCrlf() != hunk.lines[0].text.ends_with("\r\n") ? " (different line endings).\n"
                                                                                        : ".\n");
    return isExact = false;
  }

  void reportMerge(size_t number, const Vector<PatchedText::Merged> &outcomes) {
    constexpr std::string_view kWords[] = {"merged at ", "already applied at ", "NOT MERGED at "};
    String text;
    for (const PatchedText::Merged &each : outcomes) {
      const bool isAlike = !text.empty() && (&each)[-1].kind == each.kind;
      append(text,
             text.empty() ? ""
             : isAlike    ? ","
                          : ", ",
             isAlike ? "" : kWords[static_cast<size_t>(each.kind)], each.first,
             each.last > each.first ? concat('-', each.last) : "");
      status_ |= each.kind == PatchedText::Merged::Kind::Conflict;
    }
    if (!text.empty() && !options_.silent)
      say("Hunk #", number, ' ', text, ".\n");
  }

  void keepOriginal(std::string_view path, std::string_view original, unsigned mode) {
    const bool hasPrefix = options_.prefix || options_.namePrefix;
    if (options_.backupKind && !hasPrefix && proc_.files().stat(path)) {
      DestinationOptions naming;
      naming.backupKind = options_.backupKind;
      naming.suffix = options_.suffix.value_or(".orig");
      if (!backUp(proc_, naming, path))
        proc_.exit(kTroubleStatus);
      return;
    }
    const size_t nameStart = path.rfind('/') + 1;
    write(concat(options_.prefix.value_or(""), path.substr(0, nameStart), options_.namePrefix.value_or(""),
                 path.substr(nameStart), options_.suffix.value_or(hasPrefix ? "" : ".orig")),
          {&original, 1}, mode, true);
  }

  void change(FilePatch &patch, const String &source, std::string_view original, unsigned mode) {
    const bool movesFile = (patch.renames || patch.copies) && source != patch.after.name;
    const String target(options_.output.value_or(movesFile ? patch.after.name : source));
    const bool isSymlink = (patch.newMode.value_or(0) & kTypeBits) == kSymlinkType;
    if (!options_.silent && patch.edScript.empty())
      say(options_.dryRun ? "checking " : "patching ", isSymlink ? "symbolic link " : "file ", quote(target),
          target == source ? ""
                           : concat(patch.renames  ? " (renamed from "
                                    : patch.copies ? " (copied from "
                                                   : " (read from ",
                                    source, ')'),
          '\n');
    PatchedText text(original, options_.ignoresSpace);
    bool isExact = true;
    if (!options_.force && !options_.merge && !patch.hunks.empty() && seemsReversed(text, patch.hunks[0])) {
      if (askToReverse(options_.reverse ? "Unreversed patch detected!"
                                        : "Reversed (or previously applied) patch detected!") == Answer::Skip)
        return reportRejects(patch, patch.hunks, target, true);
      patch.reverse();
      isExact = false;
    }
    Vector<Hunk> rejects;
    for (size_t number = 0; const Hunk &hunk : patch.hunks) {
      if (!applyHunk(text, hunk, ++number, isExact)) {
        rejects.push_back(hunk);
        rejects.back().oldStart += text.growth();
        rejects.back().newStart += text.growth();
      }
    }
    if (!patch.problem.empty())
      die(patch.problem);
    const std::optional<String> edited = patch.edScript.empty() ? String() : runEdScript(patch.edScript, original);
    if (!edited)
      die("ed FAILED");
    const Lines result = patch.edScript.empty() ? text.finish() : Lines(!edited->empty(), *edited);
    if (patch.after.isAbsent && !result.empty()) {
      status_ = kDifferStatus;
      say("Not deleting file ", quote(target), " as content differs from patch\n");
    }
    if (!options_.dryRun) {
      if (!options_.output && (options_.backup || (options_.backupIfMismatch && !isExact)))
        keepOriginal(target, original, mode);
      if (isSymlink)
        files_.symlink(result.empty() ? "" : result[0], target);
      else if (result.empty() && !options_.output &&
               ((patch.after.isAbsent && !options_.posix) || options_.removesEmpty))
        remove(target);
      else
        write(target, result, patch.newMode.value_or(mode), options_.output.has_value());
      if (patch.renames && movesFile)
        remove(source);
    }
    if (!rejects.empty())
      reportRejects(patch, rejects, target, false);
  }

  // With the directories that this leaves empty.
  void remove(std::string_view path) {
    files_.unlink(path);
    while (contains(path, '/') && !files_.removeDirectory(path = directoryName(path)))
      continue;
  }

  static void writeParts(Writer &out, Args parts) {
    for (const std::string_view part : parts)
      out.write(part);
  }

  // With `accumulates`, a second write in this run goes after the first.
  void write(std::string_view path, Args parts, unsigned mode, bool accumulates) {
    if (path == "-")
      return writeParts(out_, parts);
    const bool continues = accumulates && std::find(written_.begin(), written_.end(), path) != written_.end();
    if (accumulates && !continues)
      written_.emplace_back(path);
    files_.makeDirectories(directoryName(path));
    if (const Result<Stat> old = files_.stat(path, Follow::No); old && old->isRegular() && !continues) {
      InPlaceEdit edit(proc_, path, mode & 07777, old->owner);
      if (edit.error())
        die("Can't create temporary file ", quote(edit.draftPath()), " : ", edit.error().message());
      writeParts(edit.writer(), parts);
      if (const Error error = edit.commit(""))
        die("write error : ", error.message());
      return;
    }
    Result<Writer> file = proc_.openWriter(path, continues ? kOpenExtend : kOpenReplace);
    if (!file)
      die("Can't create file ", quote(path), " : ", file.error().message());
    writeParts(*file, parts);
    if (const Error error = file->flush())
      die("write error : ", error.message());
    files_.changeMode(path, mode & 07777);
  }

  void reportRejects(const FilePatch &patch, const Vector<Hunk> &rejects, std::string_view target, bool wereSkipped) {
    status_ = kDifferStatus;
    say(rejects.size(), " out of ", plural(std::ssize(patch.hunks), "hunk"), wereSkipped ? " ignored" : " FAILED");
    if (target.empty() || options_.dryRun || options_.rejectFile == "-")
      return say('\n');
    const String path = options_.rejectFile ? String(*options_.rejectFile) : concat(target, ".rej");
    say(" -- saving rejects to file ", quote(path), '\n');
    const String text =
        formatRejects(patch, rejects, options_.rejectFormat ? options_.rejectFormat == "context" : patch.isContext);
    write(path, Lines{text}, 0666 & ~proc_.umask, true);
  }

  Process &proc_;
  const PatchOptions &options_;
  Writer &out_;
  Files files_;
  std::optional<std::string_view> namedFile_;
  Vector<String> written_;
  int status_ = 0;
};

// Takes from every line as many blanks as the first hunk is indented by, and gives that number.
size_t removeIndent(Lines &lines) {
  const auto skip = [](std::string_view &line, size_t most) {
    size_t column = 0;
    for (; column < most && line.size() > 1 && isBlank(line[0]); line.remove_prefix(1))
      column += line[0] == '\t' ? 8 - column % 8 : 1;
    chargeWork(1 + column);
    return column;
  };
  for (std::string_view line : lines) {
    const size_t indent = skip(line, SIZE_MAX);
    if (!indent && (line.starts_with('<') || line.starts_with('>') || line == ".\n"))
      break; // It is a normal diff or an ed script.
    if (!line.starts_with("@@ -") && !line.starts_with("********"))
      continue;
    for (size_t index = 0; indent && index < lines.size(); ++index)
      skip(lines[index], indent);
    return indent;
  }
  return 0;
}

int runPatch(Process &proc, PatchOptions &options, Args operands) {
  if (operands.size() > 2)
    dieOfBadComparison(proc, quoteForShell(operands[2]), ": extra operand");
  const auto require = [&](std::string_view what, std::string_view given, std::string_view known) {
    if (!contains(known, concat(' ', given, ' ')))
      dieOfBadComparison(proc, "invalid ", what, ' ', quoteName(given));
  };
  require("merge style", options.merge.value_or(""), "  merge diff3 ");
  require("reject format", options.rejectFormat.value_or("unified"), " unified context ");
  require("read-only action", options.readOnly, " ignore warn fail ");
  if (const Error error = options.directory ? proc.files().changeDirectory(*options.directory) : Error())
    proc.die(kTroubleStatus, "**** Can't change to directory ", quoteForShell(*options.directory), " : ",
             error.message());
  if (options.suffix && options.suffix->empty())
    proc.die(kTroubleStatus, "**** backup suffix is empty");
  const std::string_view path = operands.size() == 2 ? operands[1] : options.input.value_or("-");
  Result<Reader> input = proc.openInput(path);
  if (!input)
    proc.die(kTroubleStatus, "**** Can't open patch file ", quoteForShell(path), " : ", input.error().message());
  TextLines text(*input);
  dieIfUnreadable(proc, *input, path, kTroubleStatus);
  text.split();
  const auto isCrlfHeader = [](std::string_view line) { return line.starts_with("+++ ") && line.ends_with("\r\n"); };
  const bool stripsReturns = !options.binary && std::any_of(text.lines.begin(), text.lines.end(), isCrlfHeader);
  if (stripsReturns) {
    text.stripReturns();
    text.split();
  }

  const size_t indent = removeIndent(text.lines);
  Patcher patcher(proc, options, operands);
  PatchReader reader(text.lines);
  size_t count = 0;
  for (FilePatch patch; reader.next(patch); ++count) {
    if (indent && !options.silent)
      proc.out().print("(Patch is indented ", plural(static_cast<int64_t>(indent), "space"), ".)\n");
    if (stripsReturns && !options.silent)
      proc.out().write("(Stripping trailing CRs from patch; use --binary to disable.)\n");
    patcher.apply(patch);
  }
  if (!count && !text.lines.empty())
    proc.die(kTroubleStatus, "**** Only garbage was found in the patch input.");
  return patcher.status();
}

} // namespace
} // namespace patch

extern constexpr Command patchCommand =
    makeCommand<patch::runPatch>({.name = "patch",
                                  .usage = "[OPTION]... [FILE [PATCH]]",
                                  .summary = "Apply a diff to the files that it names, or to FILE.",
                                  .options = patch::kOptions,
                                  .usageStatus = kTroubleStatus,
                                  .version = "(GNU patch) 2.7.6",
                                  .usageHint = "patch: Try 'patch --help' for more information."});

} // namespace vshvm
