#include "coreutils/archives/sum_lists.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/short_help.h"
#include "coreutils/common/whole_lines.h"

namespace vshvm {

extern const Command shasumCommand;

namespace {

// A listed digest with no tag is taken for the first of its size.
constexpr Digest kDigests[] = {{"SHA1", &nettle_sha1},
                               {"SHA224", &nettle_sha224},
                               {"SHA256", &nettle_sha256},
                               {"SHA384", &nettle_sha384},
                               {"SHA512", &nettle_sha512},
                               {"SHA512/224", &nettle_sha512_224},
                               {"SHA512/256", &nettle_sha512_256}};
constexpr std::string_view kHint = "Type shasum -h for help\n";

struct ShasumOptions {
  std::string_view algorithm = "1";
  bool binary = false, text = false, tagged = false, check = false, ignoreMissing = false, strict = false;
  SumReport report = SumReport::Usual;
};

constexpr Option kOptions[] = {
    value<&ShasumOptions::algorithm>('a', "algorithm", "N", "1, 224, 256, 384, 512, 512224 or 512256"),
    flag<&ShasumOptions::binary>('b', "binary", "put * before each name"),
    flag<&ShasumOptions::text>('t', "text", "put a space there"),
    flag<&ShasumOptions::tagged>(0, "tag", "write ALGORITHM (NAME) = DIGEST"),
    flag<&ShasumOptions::check>('c', "check", "verify the sums that each FILE lists"),
    flag<&ShasumOptions::ignoreMissing>(0, "ignore-missing", "with -c, pass over files that do not exist"),
    flag<&ShasumOptions::report, SumReport::Quiet>('q', "quiet", "with -c, show only failures"),
    flag<&ShasumOptions::report, SumReport::Status>('s', "status", "with -c, show nothing"),
    flag<&ShasumOptions::strict>(0, "strict", "with -c, fail for a malformed line"),
    flag<&ShasumOptions::report, SumReport::Warn>('w', "warn", "with -c, report each malformed line"),
    helpLetter<shasumCommand>(),
    versionLetter<shasumCommand>('v'),
};

const Digest *findDigest(std::string_view number) {
  for (const Digest &digest : kDigests) {
    String name(digest.tag.substr(3));
    std::erase(name, '/');
    if (name == number)
      return &digest;
  }
  return nullptr;
}

std::optional<ListedSum> parseLine(std::string_view line, const Digest &chosen) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const bool isEscaped = line.starts_with('\\');
  line.remove_prefix(isEscaped);
  ListedSum listed;
  std::string_view tag, name;
  const size_t blank = line.find_first_of(" \t"), closing = line.rfind(") = ");
  if (blank == kNotFound || blank + 2 >= line.size())
    return std::nullopt;
  if (line.starts_with("SHA") && line[blank + 1] == '(' && closing != kNotFound && closing > blank + 2) {
    tag = line.substr(0, blank);
    name = line.substr(blank + 2, closing - blank - 2);
    listed.hex = trim(line.substr(closing + 4));
  } else if (contains(" *", line[blank + 1])) {
    listed.hex = line.substr(0, blank);
    name = line.substr(blank + 2);
  }
  const auto fits = [&](const Digest &digest) {
    return 2 * digest.size() == listed.hex.size() && (tag.empty() || tag == digest.tag);
  };
  listed.digest = fits(chosen) ? &chosen : std::find_if(std::begin(kDigests), std::end(kDigests), fits);
  if (listed.digest == std::end(kDigests) || !fromHex(listed.hex) || !listed.setName(name, isEscaped))
    return std::nullopt;
  return listed;
}

int verifyLists(Process &proc, const ShasumOptions &options, const Digest &chosen, Args operands) {
  const ListCheck check{options.report, options.ignoreMissing, options.strict, "SHA", true};
  const auto parse = [&](std::string_view line) { return parseLine(line, chosen); };
  bool allMatch = true;
  for (const std::string_view name : orStandardInput(operands)) {
    Reader list = openInputOrDie(proc, name, 2);
    allMatch &= verifyList(proc, check, parse, list, name == "-" ? "standard input" : name);
    dieIfUnreadable(proc, list, name);
  }
  return !allMatch;
}

String findMistake(const ShasumOptions &options) {
  if (options.binary && options.text)
    return "Ambiguous file mode";
  const std::pair<bool, std::string_view> onlyForChecking[] = {{options.report == SumReport::Warn, "warn"},
                                                               {options.report == SumReport::Status, "status"},
                                                               {options.report == SumReport::Quiet, "quiet"},
                                                               {options.ignoreMissing, "ignore-missing"},
                                                               {options.strict, "strict"}};
  for (const auto &[isGiven, name] : onlyForChecking)
    if (isGiven && !options.check)
      return concat("--", name, " option used only when verifying checksums");
  if (options.tagged && options.text)
    return "--tag does not support --text mode";
  return findDigest(options.algorithm) ? "" : "Unrecognized algorithm";
}

int runShasum(Process &proc, ShasumOptions &options, Args operands) {
  const String mistake = findMistake(options);
  if (!mistake.empty()) {
    proc.printError(proc.name, ": ", mistake, '\n', kHint);
    return 1;
  }
  const Digest &kind = *findDigest(options.algorithm);
  if (options.check)
    return verifyLists(proc, options, kind, operands);
  return forEachInput(proc, operands, [&](Reader &input, std::string_view name) {
    const String digest = hexDigest(input, kind, kind.size()), shown = escapeListedName(name);
    if (input.error())
      return;
    Writer &out = proc.out();
    keepNextLineWhole(out, name);
    out.write(shown == name ? "" : "\\");
    if (options.tagged)
      out.print(kind.tag, " (", shown, ") = ", digest, '\n');
    else
      out.print(digest, options.binary ? " *" : "  ", shown, '\n');
  });
}

} // namespace

extern constexpr Command shasumCommand = makeCommand<runShasum>({.name = "shasum",
                                                                 .usage = "[OPTION]... [FILE]...",
                                                                 .summary = "Print or check SHA digests.",
                                                                 .options = kOptions,
                                                                 .version = "6.02",
                                                                 .usageHint = kHint});

} // namespace vshvm
