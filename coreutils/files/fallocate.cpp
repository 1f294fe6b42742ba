#include "coreutils/common/short_help.h"
#include "coreutils/common/sizes.h"
#include "text/format/format.h"
#include "vm/kernel/inode_files.h"

namespace vshvm {

extern const Command fallocateCommand;

namespace {

struct FallocateOptions {
  std::optional<std::string_view> length;
  std::string_view offset = "0";
  bool keepsSize = false, punches = false, zeroes = false, verbose = false;
};

constexpr Option kOptions[] = {
    value<&FallocateOptions::length>('l', "length", "SIZE", "the length of the range, as 10M or 1.5GiB"),
    value<&FallocateOptions::offset>('o', "offset", "SIZE", "where it starts"),
    flag<&FallocateOptions::keepsSize>('n', "keep-size", "do not make the file longer"),
    flag<&FallocateOptions::punches>('p', "punch-hole", "set the range to zeros, and keep the size"),
    flag<&FallocateOptions::zeroes>('z', "zero-range", "set the range to zeros"),
    noEffect('x', "posix", "", "use posix_fallocate"),
    flag<&FallocateOptions::verbose>('v', "verbose", "say what was done"),
    helpLetter<fallocateCommand>(),
    versionLetter<fallocateCommand>(),
};

// Before a multiplier, the number may have a fraction.
std::optional<uint64_t> parseAmount(std::string_view text) {
  constexpr std::string_view kSuffixes = "kKmMgGtTPE";
  const size_t point = text.find('.'), suffix = text.find_first_not_of("0123456789.");
  if (text.empty() || !isDigit(text[0]))
    return std::nullopt;
  if (point == kNotFound) {
    const ParsedSize size = parseSize(text, kSuffixes, 0);
    return size.isValid() && size.value <= INT64_MAX ? std::optional(size.value) : std::nullopt;
  }
  double number = 0;
  if (suffix == kNotFound || parseFloatPrefix(text.substr(0, suffix), number) != suffix)
    return std::nullopt;
  const ParsedSize unit = parseSize(concat('1', text.substr(suffix)), kSuffixes);
  const double bytes = number * static_cast<double>(unit.value);
  return unit.isValid() && bytes < 0x1p63 ? std::optional(static_cast<uint64_t>(bytes)) : std::nullopt;
}

// As "1.5 KiB".
String showAmount(uint64_t bytes) {
  if (bytes < 1024)
    return concat(bytes, " B");
  size_t power = 0;
  for (; bytes >= uint64_t{1024} * 1024; bytes /= 1024)
    ++power;
  const uint64_t tenths = (bytes * 10 + 512) / 1024;
  return concat(tenths / 10, tenths % 10 ? concat('.', tenths % 10) : String(), ' ', "KMGTPE"[power], "iB");
}

// The file shares one block of zeros as often as it needs.
Error writeZeros(Process &proc, OpenFile &file, uint64_t start, uint64_t end) {
  constexpr uint64_t kLongestBlock = 256 << 10;
  const Chunk zeros = Chunk::copyOf(String(std::min(end - start, kLongestBlock), '\0'));
  Error error = file.seek(static_cast<int64_t>(start), Whence::Start).error();
  for (; start < end && !error; start += zeros.size()) {
    proc.work(100);
    error = file.writeChunk(proc, zeros.slice(0, std::min<uint64_t>(zeros.size(), end - start)));
  }
  return error;
}

Error fillHoles(Process &proc, OpenFile &file, uint64_t start, uint64_t end) {
  Error error;
  while (start < end && !error) {
    proc.work(100);
    error = file.seek(static_cast<int64_t>(start), Whence::Start).error();
    const uint64_t hole = skipHole(file);
    if (hole > 0) {
      error = writeZeros(proc, file, start, std::min(start + hole, end));
      start += hole;
      continue;
    }
    const Result<Chunk> bytes = file.read(proc);
    if (!bytes)
      return bytes.error();
    if (bytes->empty())
      return writeZeros(proc, file, start, end);
    start += bytes->size();
  }
  return error;
}

Error allocateRange(Process &proc, const FallocateOptions &options, OpenFile &file, uint64_t start, uint64_t end) {
  const Stat before = file.stat();
  if (!before.isRegular())
    return Error(before.type == FileType::Fifo ? ESPIPE : ENODEV);
  if (end > INT64_MAX)
    return Error(EFBIG);
  if (options.keepsSize || options.punches)
    end = std::min(end, before.size);
  if (start >= end)
    return {};
  const Error error =
      options.punches || options.zeroes ? writeZeros(proc, file, start, end) : fillHoles(proc, file, start, end);
  if (error)
    file.truncate(proc, before.size);
  return error;
}

int runFallocate(Process &proc, FallocateOptions &options, Args paths) {
  if (options.punches && options.zeroes)
    return proc.warn("mutually exclusive arguments: --collapse-range --dig-holes --punch-hole --zero-range");
  if (paths.size() != 1)
    return proc.warn(paths.empty() ? "no filename specified" : "unexpected number of arguments");
  if (!options.length)
    return proc.warn("no length argument specified");
  const uint64_t length = parseAmount(*options.length).value_or(0);
  const std::optional<uint64_t> offset = parseAmount(options.offset);
  if (length == 0 || !offset)
    return proc.warn("invalid ", length == 0 ? "length" : "offset", " value specified");
  const bool creates = !options.keepsSize && !options.punches && !options.zeroes;
  const Result<Ref<OpenFile>> file = proc.open(paths[0], kOpenRead | kOpenWrite | (creates ? kOpenCreate : 0));
  if (!file)
    return proc.warn("cannot open ", paths[0], ": ", file.error().message());
  if (const Error error = allocateRange(proc, options, **file, *offset, *offset + length))
    return proc.warn("fallocate failed: ", error.message());
  if (options.verbose) {
    const std::string_view deed = options.zeroes ? "zeroed" : "allocated";
    proc.out().print(paths[0], ": ", showAmount(length), " (", length, " bytes) ",
                     options.punches ? "hole created" : deed, ".\n");
  }
  return 0;
}

} // namespace

extern constexpr Command fallocateCommand =
    makeCommand<runFallocate>({.name = "fallocate",
                               .usage = "[OPTION]... -l SIZE FILE",
                               .summary = "Give a file room, or set a range of it to zeros.",
                               .options = kOptions,
                               .version = "from util-linux 2.38.1"});

} // namespace vshvm
