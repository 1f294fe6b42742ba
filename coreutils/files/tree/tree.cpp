#include "base/sizes.h"
#include "coreutils/common/sizes.h"
#include "coreutils/files/tree/listing.h"

namespace vshvm {
namespace {

using Order = TreeOptions::Order;

void setDepth(Process &proc, TreeOptions &options, std::string_view text) {
  if (options.depth = toSize(parseSize(text).value); options.depth == 0)
    proc.die(1, "Invalid level, must be greater than 0.");
}
void setFileLimit(Process &, TreeOptions &options, std::string_view text) {
  options.fileLimit = toSize(parseSize(text).value);
}

void setOrder(Process &proc, TreeOptions &options, std::string_view word) {
  options.order = choose<Order>(proc, "--sort", word,
                                {{"name", Order::Name},
                                 {"version", Order::Version},
                                 {"size", Order::Size},
                                 {"mtime", Order::Modified},
                                 {"ctime", Order::Changed}});
}

constexpr Option kOptions[] = {
    flag<&TreeOptions::showsHidden>('a', "", "show names that start with a dot"),
    flag<&TreeOptions::onlyDirectories>('d', "", "show only directories"),
    flag<&TreeOptions::followsLinks>('l', "", "follow links to directories"),
    flag<&TreeOptions::showsPaths>('f', "", "show whole paths"),
    flag<&TreeOptions::staysOnMount>('x', "", "stay on one file system"),
    handler<setDepth>('L', "", "N", "go at most N levels down"),
    value<&TreeOptions::included>('P', "", "PATTERN", "show only files that match; | separates patterns"),
    value<&TreeOptions::excluded>('I', "", "PATTERN", "leave out what matches"),
    flag<&TreeOptions::obeysGit>(0, "gitignore", "leave out what .gitignore files name"),
    flag<&TreeOptions::ignoresCase>(0, "ignore-case", "match without regard to case"),
    flag<&TreeOptions::matchesDirectories>(0, "matchdirs", "show all of a directory that matches -P"),
    flag<&TreeOptions::detailsFirst>(0, "metafirst", "put details at the start of the line"),
    flag<&TreeOptions::prunes>(0, "prune", "leave out directories with nothing to show"),
    flag<&TreeOptions::reports, false>(0, "noreport", "leave out the counts at the end"),
    value<&TreeOptions::charset>(0, "charset", "NAME", "draw with UTF-8, or else with ASCII"),
    handler<setFileLimit>(0, "filelimit", "N", "stay out of directories with more than N entries"),
    value<&TreeOptions::output>('o', "", "FILE", "write to FILE"),
    flag<&TreeOptions::unprintable, '?'>('q', "", "write unprintable characters as ?"),
    flag<&TreeOptions::unprintable, '\0'>('N', "", "write them as they are"),
    flag<&TreeOptions::quotes>('Q', "", "put names in double quotes"),
    flag<&TreeOptions::showsMode>('p', "", "show permissions"),
    flag<&TreeOptions::showsOwner>('u', "", "show owners"),
    flag<&TreeOptions::showsGroup>('g', "", "show groups"),
    flag<&TreeOptions::showsSize>('s', "", "show sizes"),
    flag<&TreeOptions::humanBase, 1024U>('h', "", "show sizes as 1.5K and 23M"),
    flag<&TreeOptions::humanBase, 1000U>(0, "si", "the same in powers of 1000"),
    flag<&TreeOptions::sumsSizes>(0, "du", "show sizes, adding up what is in directories"),
    flag<&TreeOptions::showsTime>('D', "", "show times"),
    value<&TreeOptions::timeFormat>(0, "timefmt", "FORMAT", "the same, in this format"),
    flag<&TreeOptions::classifies>('F', "", "mark each name with one of */| for its type"),
    flag<&TreeOptions::showsInode>(0, "inodes", "show each file's number"),
    flag<&TreeOptions::order, Order::Version>('v', "", "sort numbers in names by value"),
    flag<&TreeOptions::order, Order::Modified>('t', "", "sort by time of modification"),
    flag<&TreeOptions::order, Order::Changed>('c', "", "sort by time of change"),
    noEffect('U', "", "", "do not sort; directories are already in order"),
    flag<&TreeOptions::isReversed>('r', "", "reverse the order"),
    flag<&TreeOptions::directoryRank, -1>(0, "dirsfirst", "put directories first"),
    flag<&TreeOptions::directoryRank, 1>(0, "filesfirst", "put them last"),
    handler<setOrder>(0, "sort", "WORD", "name, version, size, mtime or ctime"),
    flag<&TreeOptions::indents, false>('i', "", "do not indent"),
    noEffect('n', "", "", "do not use colours"),
    noEffect('C', "", "", "use colours"),
    flag<&TreeOptions::isJson>('J', "", "write JSON"),
    flag<&TreeOptions::isXml>('X', "", "write XML"),
    flag<&TreeOptions::readsPaths>(0, "fromfile", "draw the paths that each operand lists; . is standard input"),
};

int runTree(Process &proc, TreeOptions &options, Args roots) {
  options.showsSize |= options.humanBase || options.sumsSizes;
  options.showsHidden |= options.readsPaths;
  options.isJson &= !options.isXml;
  options.showsTime |= options.timeFormat.has_value();
  Result<Writer> file = options.output ? proc.openWriter(*options.output) : Writer();
  if (!file)
    return proc.warn("invalid filename '", *options.output, '\'');
  constexpr std::string_view kHere[] = {"."};
  Vector<TreeListing> trees;
  bool hadErrors = false;
  for (const std::string_view root : roots.empty() ? kHere : roots)
    trees.push_back(gatherTree(proc, options, root, hadErrors));
  printTrees(proc, options, options.output ? *file : proc.out(), trees);
  return file->flush() || hadErrors ? 2 : 0;
}

} // namespace

extern constexpr Command treeCommand = makeCommand<runTree>({.name = "tree",
                                                             .usage = "[OPTION]... [DIRECTORY]...",
                                                             .summary = "Draw what is in directories.",
                                                             .options = kOptions,
                                                             .version = "v2.1.0"});

} // namespace vshvm
