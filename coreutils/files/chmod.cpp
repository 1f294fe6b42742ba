#include "coreutils/common/modes.h"
#include "coreutils/files/attribute_change.h"

#include <algorithm>

namespace vshvm {
namespace {

// A mode such as -x looks like an option, so it is made the first operand.
Vector<String> translateModes(Process &, Args arguments) {
  const auto isMode = [](std::string_view word) {
    return word.size() > 1 && word[0] == '-' && contains("rwxXstugoa,+=01234567", word[1]);
  };
  const auto end = std::find(arguments.begin(), arguments.end(), "--");
  if (std::none_of(arguments.begin(), end, isMode))
    return {};
  Vector<String> words, operands(end + (end != arguments.end()), arguments.end());
  String mode;
  auto nextOperand = operands.begin();
  for (const std::string_view word : arguments.first(end - arguments.begin())) {
    if (isMode(word))
      append(mode, mode.empty() ? "" : ",", word);
    else if (word.size() > 1 && word[0] == '-')
      words.emplace_back(word);
    else
      nextOperand = operands.emplace(nextOperand, word) + 1;
  }
  words.insert(words.end(), {"--", mode});
  words.insert(words.end(), operands.begin(), operands.end());
  return words;
}

String described(unsigned mode) {
  return concat(octalString(mode, 4), " (", modeString(FileType::Regular, mode).substr(1), ')');
}

int runChmod(Process &proc, ChangeOptions &options, Args operands) {
  if (operands.size() == 1 && operands[0].starts_with('-') && !options.reference)
    return usageError(proc, "missing operand");
  requireOperands(proc, operands, options.reference ? 1 : 2);
  const String text =
      options.reference ? octalString(statReferenceOrDie(proc, *options.reference).mode, 5) : String(operands[0]);
  const std::optional<ModeChange> change = ModeChange::parse(text);
  if (!change)
    return usageError(proc, "invalid mode: ", quoted(proc, text));
  const auto changeOne = [&](Walk &walk) {
    const Stat file = *walk.stat();
    if (file.isSymlink() && walk.depth() == 0)
      return options.isSilent ? 1 : proc.warn("cannot operate on dangling symlink ", quoteName(walk.path()));
    if (file.isSymlink()) {
      if (options.reports(false))
        proc.out().print("neither symbolic link ", quoteName(walk.path()), " nor referent has been changed\n");
      return 0;
    }
    const unsigned mode = change->apply(file.mode, file.isDirectory(), proc.umask);
    const Error error = walk.files().changeMode(walk.name(), mode);
    if (error && !options.isSilent)
      warnOfFailure(proc, "changing permissions of", walk.path(), error);
    if (error && options.reports(false))
      proc.out().print("failed to change mode of ", quoteName(walk.path()), " from ", described(file.mode), " to ",
                       described(mode), '\n');
    if (error)
      return 1;
    // The set-group-id bit may have been refused in silence.
    const unsigned result = mode & kSetGroupId && options.reports(true) ? walk.files().stat(walk.name())->mode : mode;
    if (options.reports(result != file.mode))
      proc.out().print("mode of ", quoteName(walk.path()),
                       result == file.mode ? " retained as " : concat(" changed from ", described(file.mode), " to "),
                       described(mode), '\n');
    // Whoever writes -w rarely means the umask to spare some of the bits.
    const unsigned expected = text.starts_with('-') ? change->apply(file.mode, file.isDirectory(), 0) : mode;
    if (mode & ~expected)
      return proc.warn(quoteIfNeeded(walk.path()), ": new permissions are ", modeString(file.type, mode).substr(1),
                       ", not ", modeString(file.type, expected).substr(1));
    return 0;
  };
  return changeEach(proc, options, operands.subspan(options.reference ? 0 : 1), FollowLinks::Operands,
                    DirectoryOrder::BeforeEntries, changeOne,
                    [&](std::string_view path) { proc.out().print(quoteName(path), " could not be accessed\n"); });
}

constexpr Command kChmod = makeCommand<runChmod>({.name = "chmod",
                                                  .usage = "[OPTION]... MODE FILE...",
                                                  .summary = "Change permissions. MODE is octal, or as u+x,go=r.",
                                                  .options = kChangeOptions});

} // namespace

extern constexpr Command chmodCommand = withOldSyntax<kChmod, translateModes>();

} // namespace vshvm
