#include "base/sizes.h"
#include "base/switches.h"
#include "coreutils/common/emacs_regex.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "text/regex/regex.h"
#include "text/scan.h"

namespace vshvm {
namespace {

struct TacOptions {
  std::string_view separator = "\n";
  bool separatorLeads = false, isRegex = false;
};

constexpr Option kOptions[] = {
    flag<&TacOptions::separatorLeads>('b', "before", "the separator starts a record instead of ending it"),
    flag<&TacOptions::isRegex>('r', "regex", "the separator is a regular expression"),
    value<&TacOptions::separator>('s', "separator", "TEXT", "what divides records, by default a newline"),
};

// The match that starts last.
Span findLast(Regex &regex, std::string_view text) {
  for (size_t reach = 16;; reach *= 4) {
    Span last;
    for (Span match;
         (match = regex.find(text, last.found() ? last.start + 1 : text.size() - std::min(reach, text.size())))
             .found() &&
         match.start < text.size();)
      last = match;
    if (last.found() || reach >= text.size())
      return last;
  }
}

size_t findLast(Process &proc, std::string_view separator, std::string_view text) {
  for (size_t last = 0; (last = findLastByte(text, separator.back())) != kNotFound; text = text.substr(0, last)) {
    proc.work(1 + separator.size() / Meter::kBytesPerWork);
    if (text.substr(0, last + 1).ends_with(separator))
      return last + 1 - separator.size();
  }
  return kNotFound;
}

void writeLinesReversed(Writer &out, std::string_view text, char terminator) {
  char *const end = out.reserve(text.size()) + text.size();
  forEachLine(text, terminator, [&](std::string_view line) {
    line = {line.data(), line.size() + (line.end() != text.end())};
    copyBytes(end - (line.end() - text.begin()), line);
  });
  out.commit(end);
}

// From the end, so that the file need not fit in memory. False if it has shrunk, or cannot be read.
bool reverseFile(Reader &input, uint64_t size, Writer &out, char terminator) {
  const uint64_t start = *input.file()->seek(0, Whence::Current);
  const auto moveTo = [&](uint64_t offset) {
    input.giveBack();
    return input.file()->seek(static_cast<int64_t>(start + offset), Whence::Start).error();
  };
  for (uint64_t end = size, reach = bufferSize(kChunkSize); end > 0 && !out.error();) {
    const uint64_t from = end - std::min(end, reach);
    const Chunk bytes = moveTo(from) ? Chunk() : input.read(toSize(end - from));
    if (bytes.size() < end - from)
      return false;
    // The first line may have begun earlier.
    const size_t skipped = from == 0 ? 0 : std::min(bytes.view().find(terminator), bytes.size() - 1) + 1;
    reach = skipped == bytes.size() ? 2 * reach : bufferSize(kChunkSize);
    writeLinesReversed(out, bytes.view().substr(skipped), terminator);
    end = from + skipped;
  }
  moveTo(size);
  return true;
}

// Lines need no joining of the chunks that they came in. False as for reverseFile.
bool reverseLines(Reader &input, Writer &out, char terminator) {
  const uint64_t size = takesQuickPaths() ? remainingSize(input).value_or(0) : 0;
  if (size > bufferSize(16 * kChunkSize) && input.file()->stat().mount)
    return reverseFile(input, size, out, terminator);
  Vector<Chunk> chunks;
  while (Chunk lines = input.nextLines(terminator))
    chunks.push_back(std::move(lines));
  for (; !chunks.empty(); chunks.pop_back())
    writeLinesReversed(out, chunks.back().view(), terminator);
  return true;
}

void reverseRecords(Process &proc, std::string_view text, const TacOptions &options, Regex *regex) {
  size_t end = text.size();
  for (size_t searched = end; searched > 0;) {
    Span separator;
    if (regex)
      separator = findLast(*regex, text.substr(0, searched));
    else if (const size_t start = findLast(proc, options.separator, text.substr(0, searched)); start != kNotFound)
      separator = {start, start + options.separator.size()};
    if (!separator.found())
      break;
    proc.work(4);
    const size_t start = options.separatorLeads ? separator.start : separator.end;
    proc.out().write(text.substr(start, end - start));
    end = start;
    searched = separator.start;
  }
  proc.out().write(text.substr(0, end));
}

int runTac(Process &proc, TacOptions &options, Args paths) {
  Ref<Regex> regex;
  if (options.isRegex) {
    if (options.separator.empty())
      return proc.warn("separator cannot be empty");
    String error;
    if (regex = Regex::cached(proc.cache(), emacsToBasicRegex(options.separator), RegexDialect::Basic, 0, error);
        !regex)
      return proc.warn(error);
  } else if (options.separator.empty()) {
    options.separator = {"\0", 1};
  }
  int status = 0;
  for (const std::string_view path : orStandardInput(paths)) {
    Result<Reader> input = proc.openInput(path);
    bool isWhole = true;
    if (!input)
      status = proc.warn("failed to open ", quoteName(path), " for reading: ", input.error().message());
    else if (!regex && !options.separatorLeads && options.separator.size() == 1)
      isWhole = reverseLines(*input, proc.out(), options.separator[0]);
    else
      reverseRecords(proc, input->readAll().view(), options, regex.get());
    if (input->error())
      status = proc.warn(quoteIfNeeded(path), ": read error: ", input->error().message());
    else if (!isWhole)
      status = proc.warn(quoteIfNeeded(path), ": file truncated");
  }
  return status;
}

} // namespace

extern constexpr Command tacCommand = makeCommand<runTac>({.name = "tac",
                                                           .usage = "[OPTION]... [FILE]...",
                                                           .summary = "Write the lines of each FILE, last first.",
                                                           .options = kOptions});

} // namespace vshvm
