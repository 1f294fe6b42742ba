// UUIDs as RFC 4122 has them.
#include "coreutils/common/arguments.h"
#include "coreutils/common/hasher.h"
#include "coreutils/common/short_help.h"
#include "vm/kernel/system.h"

namespace vshvm {

extern const Command uuidgenCommand;

namespace {

constexpr size_t kUuidSize = 16;
constexpr size_t kDashes[] = {8, 13, 18, 23};

enum class UuidVersion : uint8_t { Time = 1, Md5 = 3, Random = 4, Sha1 = 5 };

struct UuidgenOptions {
  UuidVersion version = UuidVersion::Random;
  std::optional<std::string_view> space, name;
  bool isHex = false;
};

constexpr Option kOptions[] = {
    flag<&UuidgenOptions::version, UuidVersion::Random>('r', "random", "make it from random bytes, as by default"),
    flag<&UuidgenOptions::version, UuidVersion::Time>('t', "time", "make it from the time"),
    flag<&UuidgenOptions::version, UuidVersion::Md5>('m', "md5", "make it from the MD5 of a namespace and a name"),
    flag<&UuidgenOptions::version, UuidVersion::Sha1>('s', "sha1", "the same with SHA-1"),
    value<&UuidgenOptions::space>('n', "namespace", "UUID", "the namespace; or @dns, @url, @oid or @x500"),
    value<&UuidgenOptions::name>('N', "name", "NAME", "the name"),
    flag<&UuidgenOptions::isHex>('x', "hex", "NAME is in hexadecimal"),
    helpLetter<uuidgenCommand>(),
    versionLetter<uuidgenCommand>(),
};

String parseNamespace(Process &proc, std::string_view text) {
  if (text.starts_with('@')) {
    const std::pair<std::string_view, char> aliases[] = {
        {"@dns", '0'}, {"@url", '1'}, {"@oid", '2'}, {"@x500", '4'}, {"@x.500", '4'}};
    for (const auto &[alias, digit] : aliases)
      if (alias == text)
        return fromHex(concat("6ba7b81", digit, "9dad11d180b400c04fd430c8")).value_or("");
    dieOfUsage(proc, "unknown namespace alias: '", text, '\'');
  }
  String digits(text);
  std::erase(digits, '-');
  const std::optional<String> bytes = fromHex(digits);
  const auto hasDash = [&](size_t place) { return text[place] == '-'; };
  if (!bytes || digits.size() != 2 * kUuidSize || text.size() != 36 ||
      !std::all_of(std::begin(kDashes), std::end(kDashes), hasDash))
    dieOfUsage(proc, "invalid uuid for namespace: '", text, '\'');
  return *bytes;
}

String fromName(Process &proc, const UuidgenOptions &options, std::string_view space, std::string_view name) {
  const std::optional<String> bytes = options.isHex ? fromHex(name) : String(name);
  if (!bytes)
    dieOfUsage(proc, "not a valid hex string");
  Hasher hasher(options.version == UuidVersion::Md5 ? nettle_md5 : nettle_sha1);
  hasher.update(parseNamespace(proc, space));
  hasher.update(*bytes);
  String digest = hasher.finish();
  digest.resize(kUuidSize);
  return digest;
}

String fromTime(Process &proc) {
  constexpr uint64_t kTicksBefore1970 = 0x01B21DD213814000; // Of 100 ns, since the Gregorian calendar began.
  const uint64_t ticks = proc.now() / 100 + kTicksBefore1970;
  String bytes;
  for (const int shift : {24, 16, 8, 0, 40, 32, 56, 48})
    bytes += static_cast<char>(ticks >> shift);
  bytes += randomBytes(proc, 8);
  bytes[10] |= 1; // The multicast bit says that the node is no network card's address.
  return bytes;
}

uint64_t bigEndianValue(std::string_view bytes) {
  uint64_t value = 0;
  for (const unsigned char byte : bytes)
    value = value << 8 | byte;
  return value;
}

int runUuidgen(Process &proc, UuidgenOptions &options, Args) {
  const bool isHashed = options.version == UuidVersion::Md5 || options.version == UuidVersion::Sha1;
  if (options.space && !options.name)
    return usageError(proc, "--namespace requires --name argument");
  if (options.space && !isHashed)
    return usageError(proc, "--namespace requires --md5 or --sha1");
  if (!options.space && (options.name || isHashed))
    return usageError(proc, options.name ? "--name" : "--md5 or --sha1", " requires --namespace argument");
  String bytes;
  if (options.space && options.name)
    bytes = fromName(proc, options, *options.space, *options.name);
  else
    bytes = options.version == UuidVersion::Time ? fromTime(proc) : randomBytes(proc, kUuidSize);
  const std::string_view both = bytes;
  proc.out().writeLine(formatUuid(bigEndianValue(both.substr(0, 8)), bigEndianValue(both.substr(8)),
                                  static_cast<unsigned>(options.version)));
  return 0;
}

} // namespace

extern constexpr Command uuidgenCommand = makeCommand<runUuidgen>({.name = "uuidgen",
                                                                   .usage = "[OPTION]...",
                                                                   .summary = "Print a new UUID.",
                                                                   .options = kOptions,
                                                                   .version = "from util-linux 2.38.1"});

} // namespace vshvm
