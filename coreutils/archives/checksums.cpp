// md5sum, the SHA sums, b2sum, cksum and sum.
#include "coreutils/archives/blake2b.h"
#include "coreutils/archives/codec.h"
#include "coreutils/archives/posix_crc.h"
#include "coreutils/archives/sum_lists.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/common/whole_lines.h"

#include <algorithm>

namespace vshvm {
namespace {

// The first three give a number and a size, and the rest a digest.
enum class Algorithm : uint8_t { Bsd, SystemV, Crc, Md5, Sha1, Sha224, Sha256, Sha384, Sha512, Blake2b, Sm3 };

constexpr Digest kDigests[] = {{"MD5", &nettle_md5},       {"SHA1", &nettle_sha1},     {"SHA224", &nettle_sha224},
                               {"SHA256", &nettle_sha256}, {"SHA384", &nettle_sha384}, {"SHA512", &nettle_sha512},
                               {"BLAKE2b", nullptr},       {"SM3", &nettle_sm3}};

const Digest &digestOf(Algorithm algorithm) {
  return kDigests[static_cast<int>(algorithm) - static_cast<int>(Algorithm::Md5)];
}

struct SumOptions {
  std::optional<Algorithm> algorithm;
  std::optional<bool> tagged, binary;
  size_t digestSize = 0;
  bool check = false, zero = false;
  bool ignoreMissing = false, strict = false;
  SumReport report = SumReport::Usual;
};

void setAlgorithm(Process &proc, SumOptions &options, std::string_view name) {
  using enum Algorithm;
  const std::initializer_list<Choice> names = {{"bsd", Bsd},         {"sysv", SystemV},  {"crc", Crc},
                                               {"md5", Md5},         {"sha1", Sha1},     {"sha224", Sha224},
                                               {"sha256", Sha256},   {"sha384", Sha384}, {"sha512", Sha512},
                                               {"blake2b", Blake2b}, {"sm3", Sm3}};
  options.algorithm = choose<Algorithm>(proc, "--algorithm", name, names);
  // A prefix could come to mean another algorithm.
  if (name != std::data(names)[static_cast<size_t>(*options.algorithm)].name)
    dieOfUsage(proc, "invalid argument ", quoted(proc, name), " for ", quoted(proc, "--algorithm"));
}

void setLength(Process &proc, SumOptions &options, std::string_view text) {
  const uint64_t bits = parseCountOrDie(proc, text, "invalid length");
  if (bits % 8 || bits / 8 > Blake2b::kLongestDigest)
    proc.die(1, "invalid length: ", quoted(proc, text), '\n', proc.name, ": ",
             bits % 8 ? "length is not a multiple of 8"
                      : concat("maximum digest length for ", quoted(proc, "BLAKE2b"), " is 512 bits"));
  options.digestSize = bits / 8;
}

void useTags(Process &, SumOptions &options, std::string_view) {
  options.tagged = true;
  options.binary.reset();
}

// cksum has all but the last two, b2sum all but the first two, and the others all but the first three.
constexpr Option kOptions[] = {
    handler<setAlgorithm>('a', "algorithm", "NAME", "crc, bsd, sysv, md5, sha1, sha224 to sha512, blake2b or sm3"),
    flag<&SumOptions::tagged, false>(0, "untagged", "write the digest and then the name"),
    handler<setLength>('l', "length", "BITS", "the size of a BLAKE2b digest, 512 at most"),
    handler<useTags>(0, "tag", "", "write ALGORITHM (NAME) = DIGEST"),
    flag<&SumOptions::zero>('z', "zero", "end each line with NUL, and do not escape names"),
    flag<&SumOptions::check>('c', "check", "verify the sums that each FILE lists"),
    flag<&SumOptions::ignoreMissing>(0, "ignore-missing", "with -c, pass over files that do not exist"),
    flag<&SumOptions::report, SumReport::Quiet>(0, "quiet", "with -c, show only failures"),
    flag<&SumOptions::report, SumReport::Status>(0, "status", "with -c, show nothing"),
    flag<&SumOptions::strict>(0, "strict", "with -c, fail for a malformed line"),
    flag<&SumOptions::report, SumReport::Warn>('w', "warn", "with -c, report each malformed line"),
    flag<&SumOptions::binary>('b', "binary", "put * before each name"),
    flag<&SumOptions::binary, false>('t', "text", "put a space there"),
};

constexpr Option kSumOptions[] = {
    flag<&SumOptions::algorithm, Algorithm::Bsd>('r', "", "use BSD's sum, with blocks of 1024 bytes"),
    flag<&SumOptions::algorithm, Algorithm::SystemV>('s', "sysv", "use System V's sum, with blocks of 512 bytes"),
};

String tagOf(const Digest &kind, size_t size) {
  return size == kind.size() ? String(kind.tag) : concat(kind.tag, '-', 8 * size);
}

uint32_t sumBytes(std::string_view bytes) {
  constexpr uint64_t kEvenBytes = 0x00FF00FF00FF00FF;
  constexpr size_t kStep = 128; // So that no lane of 16 bits overflows.
  uint32_t sum = 0;
  for (; bytes.size() >= kStep; bytes.remove_prefix(kStep)) {
    uint64_t words[kStep / 8], lanes = 0;
    std::memcpy(words, bytes.data(), kStep);
    for (const uint64_t word : words)
      lanes += (word & kEvenBytes) + (word >> 8 & kEvenBytes);
    sum += lanes * 0x0001000100010001 >> 48;
  }
  for (const uint8_t byte : bytes)
    sum += byte;
  return sum;
}

void printNumericSum(Reader &input, Algorithm algorithm, Writer &out) {
  uint32_t sum = 0;
  PosixCrc crc;
  uint64_t size = 0;
  while (const Chunk bytes = input.next()) {
    size += bytes.size();
    if (algorithm == Algorithm::Crc)
      crc.update(bytes.view());
    else if (algorithm == Algorithm::Bsd)
      for (const uint8_t byte : bytes.view())
        sum = static_cast<uint16_t>(std::rotr(static_cast<uint16_t>(sum), 1) + byte);
    else
      sum += sumBytes(bytes.view());
  }
  if (algorithm == Algorithm::Crc) {
    String length;
    appendLittleEndian(length, size, (std::bit_width(size) + 7) / 8);
    crc.update(length);
    out.print(crc.value(), ' ', size);
  } else if (algorithm == Algorithm::Bsd) {
    writeRightAligned(out, sum, 5, '0');
    out.put(' ');
    writeRightAligned(out, (size + 1023) / 1024, 5);
  } else {
    sum = (sum & 0xFFFF) + (sum >> 16);
    out.print((sum & 0xFFFF) + (sum >> 16), ' ', (size + 511) / 512);
  }
}

int printSums(Process &proc, const SumOptions &options, Algorithm algorithm, Args operands) {
  return forEachInput(proc, operands, [&](Reader &input, std::string_view name) {
    if (input.atEnd() && input.error())
      return;
    Writer &out = proc.out();
    keepNextLineWhole(out, name);
    if (algorithm <= Algorithm::Crc) {
      printNumericSum(input, algorithm, out);
      out.write(operands.empty() ? "" : concat(' ', name));
    } else {
      const Digest &kind = digestOf(algorithm);
      const size_t size = options.digestSize ? options.digestSize : kind.size();
      const String digest = hexDigest(input, kind, size), shown = options.zero ? String(name) : escapeListedName(name);
      out.write(shown == name ? "" : "\\");
      if (options.tagged == true)
        out.print(tagOf(kind, size), " (", shown, ") = ", digest);
      else
        out.print(digest, options.binary == true ? " *" : "  ", shown);
    }
    out.put(options.zero ? '\0' : '\n');
  });
}

// With no `expected`, only a tagged line will do. The first untagged line settles `hasMarks`: whether a space or a star
// comes before each name, as it does not in BSD's lists.
std::optional<ListedSum> parseListedSum(std::string_view line, const Digest *expected, std::optional<bool> &hasMarks) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const bool isEscaped = line.starts_with('\\');
  line.remove_prefix(isEscaped);
  ListedSum listed;
  std::string_view name;
  std::optional<bool> isMarked;
  const size_t opening = line.find('('), closing = line.rfind(')');
  for (const Digest &digest : kDigests)
    if ((!expected || expected == &digest) && opening < closing && closing != kNotFound &&
        trim(line.substr(0, opening)) ==
            tagOf(digest, digest.hash ? digest.size() : trim(line.substr(line.rfind('=') + 1)).size() / 2))
      listed.digest = &digest;
  if (const std::string_view rest = trim(line.substr(closing + 1)); listed.digest && rest.starts_with('=')) {
    name = line.substr(opening + 1, closing - opening - 1);
    listed.hex = trim(rest.substr(1));
  } else if (const size_t blank = line.find_first_of(" \t"); expected && blank != kNotFound) {
    listed = {expected, line.substr(0, blank)};
    name = line.substr(blank + 1);
    isMarked = name.size() > 1 && contains(" *", name[0]);
  }
  const size_t size = listed.hex.size() / 2;
  if (name.empty() || !size || listed.hex.size() % 2 || size > listed.digest->size() ||
      (listed.digest->hash && size < listed.digest->size()) ||
      std::any_of(listed.hex.begin(), listed.hex.end(), [](char c) { return hexValue(c) < 0; }))
    return {};
  if (isMarked) {
    hasMarks = hasMarks.value_or(*isMarked);
    if (*hasMarks && !*isMarked)
      return {};
    name.remove_prefix(*hasMarks);
  }
  if (!listed.setName(name, isEscaped))
    return {};
  return listed;
}

int runSums(Process &proc, SumOptions &options, Args operands, Algorithm usual) {
  const Algorithm algorithm = options.algorithm.value_or(usual);
  if (options.digestSize && algorithm != Algorithm::Blake2b)
    return proc.warn("--length is only supported with --algorithm=blake2b");
  if (!options.check) {
    const std::pair<bool, std::string_view> onlyForChecking[] = {{options.ignoreMissing, "ignore-missing"},
                                                                 {options.report == SumReport::Status, "status"},
                                                                 {options.report == SumReport::Warn, "warn"},
                                                                 {options.report == SumReport::Quiet, "quiet"},
                                                                 {options.strict, "strict"}};
    for (const auto &[isGiven, name] : onlyForChecking)
      if (isGiven)
        return usageError(proc, "the --", name, " option is meaningful only when verifying checksums");
    if (options.tagged == true && options.binary == false)
      return usageError(proc, "--tag does not support --text mode");
    options.tagged = options.tagged.value_or(usual == Algorithm::Crc);
    return printSums(proc, options, algorithm, operands);
  }
  if (options.zero)
    return usageError(proc, "the --zero option is not supported when verifying checksums");
  if (options.tagged == true && usual != Algorithm::Crc)
    return usageError(proc, "the --tag option is meaningless when verifying checksums");
  if (options.algorithm && algorithm <= Algorithm::Crc)
    return proc.warn("--check is not supported with --algorithm={bsd,sysv,crc}");
  bool allMatch = true;
  const Digest *expected = algorithm > Algorithm::Crc ? &digestOf(algorithm) : nullptr;
  const ListCheck check{.report = options.report,
                        .ignoreMissing = options.ignoreMissing,
                        .strict = options.strict,
                        .tag = expected ? expected->tag : "CRC"};
  std::optional<bool> hasMarks;
  const auto parse = [&](std::string_view line) { return parseListedSum(line, expected, hasMarks); };
  const int status = forEachInput(proc, operands, [&](Reader &list, std::string_view name) {
    allMatch &= verifyList(proc, check, parse, list, quoteIfNeeded(name == "-" ? "standard input" : name));
  });
  return status || !allMatch;
}

template <Algorithm kUsual> int run(Process &proc, SumOptions &options, Args operands) {
  return runSums(proc, options, operands, kUsual);
}

template <Algorithm kUsual>
constexpr Command describe(std::string_view name, std::string_view summary,
                           std::span<const Option> options = std::span(kOptions).subspan(3)) {
  return makeCommand<run<kUsual>>(
      {.name = name, .usage = "[OPTION]... [FILE]...", .summary = summary, .options = options});
}

} // namespace

extern constexpr Command md5sumCommand = describe<Algorithm::Md5>("md5sum", "Print or check MD5 digests.");
extern constexpr Command sha1sumCommand = describe<Algorithm::Sha1>("sha1sum", "Print or check SHA-1 digests.");
extern constexpr Command sha224sumCommand = describe<Algorithm::Sha224>("sha224sum", "Print or check SHA-224 digests.");
extern constexpr Command sha256sumCommand = describe<Algorithm::Sha256>("sha256sum", "Print or check SHA-256 digests.");
extern constexpr Command sha384sumCommand = describe<Algorithm::Sha384>("sha384sum", "Print or check SHA-384 digests.");
extern constexpr Command sha512sumCommand = describe<Algorithm::Sha512>("sha512sum", "Print or check SHA-512 digests.");
extern constexpr Command b2sumCommand =
    describe<Algorithm::Blake2b>("b2sum", "Print or check BLAKE2b digests.", std::span(kOptions).subspan(2));
extern constexpr Command cksumCommand = describe<Algorithm::Crc>(
    "cksum", "Print CRCs and sizes, or print or check digests.", std::span(kOptions).first(std::size(kOptions) - 2));
extern constexpr Command sumCommand =
    describe<Algorithm::Bsd>("sum", "Print 16-bit sums and sizes in blocks.", kSumOptions);

} // namespace vshvm
