#include "coreutils/archives/sum_lists.h"

#include "coreutils/common/arguments.h"
#include "text/scan.h"

namespace vshvm {
namespace {

constexpr std::string_view kEscapedBytes = "\\\n\r", kEscapeLetters = "\\nr";

struct Tally {
  size_t malformed = 0, wellFormed = 0, unreadable = 0, wrong = 0, right = 0;
};

void verifyFile(Process &proc, const ListCheck &check, const ListedSum &listed, Tally &tally) {
  Result<Reader> input = proc.openInput(listed.name);
  if (check.ignoreMissing && input.error().is(ENOENT))
    return;
  const bool matches =
      input && equalsIgnoringAsciiCase(listed.hex, hexDigest(*input, *listed.digest, listed.hex.size() / 2));
  std::string_view verdict = "OK";
  if (const Error error = input ? input->error() : input.error()) {
    warnOfFile(proc, listed.name, error);
    ++tally.unreadable;
    verdict = "FAILED open or read";
  } else if (!matches) {
    ++tally.wrong;
    verdict = "FAILED";
  } else {
    ++tally.right;
  }
  if (check.report == SumReport::Status || (check.report == SumReport::Quiet && verdict == "OK"))
    return;
  const bool escapes = !check.isShasum && contains(listed.name, '\n');
  proc.out().print(escapes ? concat('\\', escapeListedName(listed.name)) : listed.name, ": ", verdict, '\n');
}

} // namespace

String hexDigest(Reader &input, const Digest &kind, size_t size) {
  if (kind.hash) {
    Hasher hasher(*kind.hash);
    hasher.update(input);
    char digest[Hasher::kLongestDigest];
    hasher.finish(digest);
    return toHex({digest, size});
  }
  Blake2b blake(size);
  while (const Chunk bytes = nextToScramble(input))
    blake.update(bytes.view());
  return toHex({reinterpret_cast<const char *>(blake.finish().data()), size});
}

String escapeListedName(std::string_view name) {
  String escaped;
  for (const char c : name) {
    if (contains(kEscapedBytes, c))
      append(escaped, '\\', kEscapeLetters[kEscapedBytes.find(c)]);
    else
      escaped += c;
  }
  return escaped;
}

bool ListedSum::setName(std::string_view written, bool isEscaped) {
  for (size_t index = 0; index < written.size(); ++index) {
    const bool isEscape = isEscaped && written[index] == '\\';
    if (isEscape && (++index == written.size() || !contains(kEscapeLetters, written[index])))
      return false;
    name += isEscape ? kEscapedBytes[kEscapeLetters.find(written[index])] : written[index];
  }
  return true;
}

bool verifyList(Process &proc, const ListCheck &check, ListedSumParser parse, Reader &list, std::string_view listName) {
  Tally tally;
  size_t lineNumber = 0;
  for (std::string_view line; list.readLine(line);) {
    ++lineNumber;
    if (!check.isShasum)
      line.remove_suffix(line.ends_with('\r'));
    if (line.starts_with('#') || (line.empty() && !check.isShasum))
      continue;
    if (const std::optional<ListedSum> listed = parse(line)) {
      ++tally.wellFormed;
      verifyFile(proc, check, *listed, tally);
      continue;
    }
    ++tally.malformed;
    if (check.report == SumReport::Warn)
      proc.warn(listName, ": ", lineNumber, ": improperly formatted ", check.tag, " checksum line");
  }
  if (!tally.wellFormed) {
    if (!list.error())
      proc.warn(listName, ": no properly formatted ", check.isShasum ? "SHA " : "", "checksum lines found");
    return false;
  }
  const auto summarise = [&](size_t count, std::string_view one, std::string_view many, std::string_view ending) {
    if (count && check.report != SumReport::Status)
      proc.warn("WARNING: ", count, count == 1 ? one : many, ending);
  };
  summarise(tally.malformed, " line is", " lines are", " improperly formatted");
  summarise(tally.unreadable, " listed file", " listed files", " could not be read");
  summarise(tally.wrong, " computed checksum", " computed checksums", " did NOT match");
  if (check.ignoreMissing && !tally.right && check.report != SumReport::Status)
    proc.warn(listName, ": no file was verified");
  return tally.right && !tally.wrong && !tally.unreadable && !(check.strict && tally.malformed);
}

} // namespace vshvm
