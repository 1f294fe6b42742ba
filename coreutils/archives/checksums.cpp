// md5sum, the SHA sums, b2sum, cksum and sum.
#include "coreutils/archives/blake2b.h"
#include "coreutils/archives/codec.h"
#include "coreutils/archives/posix_crc.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/common/whole_lines.h"
#include "text/scan.h"

#include <algorithm>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

namespace vshvm {
namespace {

// The first three give a number and a size, and the rest a digest.
enum class Algorithm : uint8_t { Bsd, SystemV, Crc, Md5, Sha1, Sha224, Sha256, Sha384, Sha512, Blake2b, Sm3 };

struct Digest {
  std::string_view tag;
  const nettle_hash *hash; // Null for BLAKE2b, whose size can be chosen.

  size_t size() const { return hash ? hash->digest_size : Blake2b::kLongestDigest; }
};

constexpr Digest kDigests[] = {{"MD5", &nettle_md5},       {"SHA1", &nettle_sha1},     {"SHA224", &nettle_sha224},
                               {"SHA256", &nettle_sha256}, {"SHA384", &nettle_sha384}, {"SHA512", &nettle_sha512},
                               {"BLAKE2b", nullptr},       {"SM3", &nettle_sm3}};

const Digest &digestOf(Algorithm algorithm) {
  return kDigests[static_cast<int>(algorithm) - static_cast<int>(Algorithm::Md5)];
}

enum class Report : uint8_t { Usual, Status, Quiet, Warn };

struct SumOptions {
  std::optional<Algorithm> algorithm;
  std::optional<bool> tagged;
  size_t digestSize = 0;
  bool binary = false, check = false, zero = false;
  bool ignoreMissing = false, strict = false;
  Report report = Report::Usual;
};

void setAlgorithm(Process &proc, SumOptions &options, std::string_view name) {
  using enum Algorithm;
  options.algorithm = choose<Algorithm>(proc, "--algorithm", name,
                                        {{"bsd", Bsd},
                                         {"sysv", SystemV},
                                         {"crc", Crc},
                                         {"md5", Md5},
                                         {"sha1", Sha1},
                                         {"sha224", Sha224},
                                         {"sha256", Sha256},
                                         {"sha384", Sha384},
                                         {"sha512", Sha512},
                                         {"blake2b", Blake2b},
                                         {"sm3", Sm3}});
}

void setLength(Process &proc, SumOptions &options, std::string_view text) {
  const uint64_t bits = parseCountOrDie(proc, text, "invalid length");
  if (bits % 8 || bits / 8 > Blake2b::kLongestDigest)
    proc.die(1, "invalid length: ", quoted(proc, text), '\n', proc.name, ": ",
             bits % 8 ? "length is not a multiple of 8"
                      : concat("maximum digest length for ", quoted(proc, "BLAKE2b"), " is 512 bits"));
  options.digestSize = bits / 8;
}

// cksum has all but the last two, b2sum all but the first two, and the others all but the first three.
constexpr Option kOptions[] = {
    handler<setAlgorithm>('a', "algorithm", "NAME", "crc, bsd, sysv, md5, sha1, sha224 to sha512, blake2b or sm3"),
    flag<&SumOptions::tagged, false>(0, "untagged", "write the digest and then the name"),
    handler<setLength>('l', "length", "BITS", "the size of a BLAKE2b digest, 512 at most"),
    flag<&SumOptions::tagged>(0, "tag", "write ALGORITHM (NAME) = DIGEST"),
    flag<&SumOptions::zero>('z', "zero", "end each line with NUL, and do not escape names"),
    flag<&SumOptions::check>('c', "check", "verify the sums that each FILE lists"),
    flag<&SumOptions::ignoreMissing>(0, "ignore-missing", "with -c, pass over files that do not exist"),
    flag<&SumOptions::report, Report::Quiet>(0, "quiet", "with -c, show only failures"),
    flag<&SumOptions::report, Report::Status>(0, "status", "with -c, show nothing"),
    flag<&SumOptions::strict>(0, "strict", "with -c, fail for a malformed line"),
    flag<&SumOptions::report, Report::Warn>('w', "warn", "with -c, report each malformed line"),
    flag<&SumOptions::binary>('b', "binary", "put * before each name"),
    flag<&SumOptions::binary, false>('t', "text", "put a space there"),
};

constexpr Option kSumOptions[] = {
    flag<&SumOptions::algorithm, Algorithm::Bsd>('r', "", "use BSD's sum, with blocks of 1024 bytes"),
    flag<&SumOptions::algorithm, Algorithm::SystemV>('s', "sysv", "use System V's sum, with blocks of 512 bytes"),
};

String hexDigest(Reader &input, const Digest &kind, size_t size) {
  sha512_ctx context; // The largest.
  Blake2b blake(size);
  if (kind.hash)
    kind.hash->init(&context);
  while (const Chunk bytes = input.read(std::min(std::max<size_t>(input.peek().size(), 1), kChunkSize))) {
    chargeWork(bytes.size() / 4);
    kind.hash ? kind.hash->update(&context, bytes.size(), reinterpret_cast<const uint8_t *>(bytes.data()))
              : blake.update(bytes.view());
  }
  uint8_t digest[SHA512_DIGEST_SIZE];
  kind.hash ? kind.hash->digest(&context, size, digest) : void(std::memcpy(digest, blake.finish().data(), size));
  String text;
  for (const uint8_t byte : std::span(digest, size))
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return text;
}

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

constexpr std::string_view kEscapedBytes = "\\\n\r", kEscapeLetters = "\\nr";

String escapeName(std::string_view name) {
  String escaped;
  for (const char c : name)
    contains(kEscapedBytes, c) ? append(escaped, '\\', kEscapeLetters[kEscapedBytes.find(c)]) : escaped.push_back(c);
  return escaped;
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
      const String digest = hexDigest(input, kind, size), shown = options.zero ? String(name) : escapeName(name);
      out.write(shown == name ? "" : "\\");
      if (options.tagged == true)
        out.print(tagOf(kind, size), " (", shown, ") = ", digest);
      else
        out.print(digest, options.binary ? " *" : "  ", shown);
    }
    out.put(options.zero ? '\0' : '\n');
  });
}

struct ListedSum {
  const Digest *digest = nullptr;
  std::string_view hex;
  String name;
};

// With no `expected`, only a tagged line will do.
std::optional<ListedSum> parseListedSum(std::string_view line, const Digest *expected) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const bool isEscaped = line.starts_with('\\');
  line.remove_prefix(isEscaped);
  ListedSum listed;
  std::string_view name;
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
    name.remove_prefix(name.size() > 1 && contains(" *", name[0]));
  }
  const size_t size = listed.hex.size() / 2;
  if (name.empty() || !size || listed.hex.size() % 2 || size > listed.digest->size() ||
      (listed.digest->hash && size < listed.digest->size()) ||
      std::any_of(listed.hex.begin(), listed.hex.end(), [](char c) { return hexValue(c) < 0; }))
    return {};
  for (size_t index = 0; index < name.size(); ++index) {
    const bool isEscape = isEscaped && name[index] == '\\';
    if (isEscape && (++index == name.size() || !contains(kEscapeLetters, name[index])))
      return {};
    listed.name += isEscape ? kEscapedBytes[kEscapeLetters.find(name[index])] : name[index];
  }
  return listed;
}

bool verifyList(Process &proc, const SumOptions &options, const Digest *expected, Reader &list,
                std::string_view listName) {
  size_t lineNumber = 0, malformed = 0, wellFormed = 0, unreadable = 0, wrong = 0, right = 0;
  for (std::string_view line; list.readLine(line);) {
    ++lineNumber;
    line.remove_suffix(line.ends_with('\r'));
    if (line.empty() || line[0] == '#')
      continue;
    const std::optional<ListedSum> listed = parseListedSum(line, expected);
    ++(listed ? wellFormed : malformed);
    if (!listed) {
      if (options.report == Report::Warn)
        proc.warn(listName, ": ", lineNumber, ": improperly formatted ", expected ? expected->tag : "CRC",
                  " checksum line");
      continue;
    }
    Result<Reader> input = proc.openInput(listed->name);
    if (options.ignoreMissing && input.error().is(ENOENT))
      continue;
    const bool matches =
        input && equalsIgnoringAsciiCase(listed->hex, hexDigest(*input, *listed->digest, listed->hex.size() / 2));
    const Error error = input ? input->error() : input.error();
    if (error)
      warnOfFile(proc, listed->name, error);
    ++(error ? unreadable : matches ? right : wrong);
    if (options.report != Report::Status && (error || !matches || options.report != Report::Quiet))
      proc.out().print(contains(listed->name, '\n') ? concat('\\', escapeName(listed->name)) : listed->name,
                       error     ? ": FAILED open or read\n"
                       : matches ? ": OK\n"
                                 : ": FAILED\n");
  }
  if (!wellFormed) {
    if (!list.error())
      proc.warn(listName, ": no properly formatted checksum lines found");
    return false;
  }
  const auto summarise = [&](size_t count, std::string_view one, std::string_view many, std::string_view ending) {
    if (count && options.report != Report::Status)
      proc.warn("WARNING: ", count, count == 1 ? one : many, ending);
  };
  summarise(malformed, " line is", " lines are", " improperly formatted");
  summarise(unreadable, " listed file", " listed files", " could not be read");
  summarise(wrong, " computed checksum", " computed checksums", " did NOT match");
  if (options.ignoreMissing && !right && options.report != Report::Status)
    proc.warn(listName, ": no file was verified");
  return right && !wrong && !unreadable && !(options.strict && malformed);
}

int runSums(Process &proc, SumOptions &options, Args operands, Algorithm usual) {
  const Algorithm algorithm = options.algorithm.value_or(usual);
  if (options.digestSize && algorithm != Algorithm::Blake2b)
    return proc.warn("--length is only supported with --algorithm=blake2b");
  if (!options.check) {
    const std::pair<bool, std::string_view> onlyForChecking[] = {{options.ignoreMissing, "ignore-missing"},
                                                                 {options.report == Report::Status, "status"},
                                                                 {options.report == Report::Warn, "warn"},
                                                                 {options.report == Report::Quiet, "quiet"},
                                                                 {options.strict, "strict"}};
    for (const auto &[isGiven, name] : onlyForChecking)
      if (isGiven)
        return usageError(proc, "the --", name, " option is meaningful only when verifying checksums");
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
  const int status = forEachInput(proc, operands, [&](Reader &list, std::string_view name) {
    allMatch &= verifyList(proc, options, algorithm > Algorithm::Crc ? &digestOf(algorithm) : nullptr, list,
                           quoteIfNeeded(name == "-" ? "standard input" : name));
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
