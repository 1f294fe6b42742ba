// It describes the sandbox, and tells nothing of the host.
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/processes/launch.h"
#include "coreutils/processes/process_list.h"
#include "vm/kernel/system.h"

namespace vshvm {
namespace {

struct FreeOptions {
  unsigned power = 1, base = 1024;
  bool isHuman = false, isWide = false, showsTotal = false;
  std::optional<std::string_view> interval, count;
};

template <unsigned kPower> void useThousands(Process &, FreeOptions &options, std::string_view) {
  options.power = kPower;
  options.base = 1000;
}

constexpr Option kFreeOptions[] = {
    flag<&FreeOptions::power, 0U>('b', "bytes", "show bytes"),
    flag<&FreeOptions::power, 1U>('k', "kibi", "show KiB, as by default"),
    flag<&FreeOptions::power, 2U>('m', "mebi", "show MiB"),
    flag<&FreeOptions::power, 3U>('g', "gibi", "show GiB"),
    handler<useThousands<1>>(0, "kilo", "", "show kB"),
    handler<useThousands<2>>(0, "mega", "", "show MB"),
    handler<useThousands<3>>(0, "giga", "", "show GB"),
    flag<&FreeOptions::isHuman>('h', "human", "choose a unit for each"),
    flag<&FreeOptions::base, 1000U>(0, "si", "use powers of 1000"),
    flag<&FreeOptions::showsTotal>('t', "total", "add up memory and swap"),
    flag<&FreeOptions::isWide>('w', "wide", "show buffers and cache apart"),
    value<&FreeOptions::interval>('s', "seconds", "N", "repeat every N seconds"),
    value<&FreeOptions::count>('c', "count", "N", "repeat N times"),
};

// In the smallest unit that leaves it four characters wide, not counting an `i`.
String forPeople(uint64_t bytes, unsigned base) {
  if (bytes < 1000)
    return concat(bytes, 'B');
  uint64_t unit = base;
  const char *letter = "KMGTP";
  for (; bytes / unit >= 1000; unit *= base)
    ++letter;
  const uint64_t tenths = (bytes * 10 + unit / 2) / unit;
  const String number = tenths < 100 ? concat(tenths / 10, '.', tenths % 10) : concat(bytes / unit);
  return concat(number, *letter, base == 1024 ? "i" : "");
}

void printAmounts(Writer &out, const FreeOptions &options, std::string_view label, std::span<const uint64_t> amounts) {
  writeLeftAligned(out, label, 8);
  for (uint64_t amount : amounts) {
    for (unsigned step = 0; !options.isHuman && step < options.power; ++step)
      amount /= options.base;
    out.put(' ');
    writeRightAligned(out, options.isHuman ? forPeople(amount, options.base) : concat(amount), 11);
  }
  out.put('\n');
}

void printMemory(Process &proc, const FreeOptions &options) {
  const MemoryUse memory = memoryUse(proc);
  const uint64_t unused = memory.total - memory.used, noSwap[3] = {};
  Vector<uint64_t> amounts{memory.total, memory.used, unused, 0, 0, unused};
  if (options.isWide)
    amounts.insert(amounts.end() - 1, 0);
  proc.out().print("               total        used        free      shared",
                   options.isWide ? "     buffers       cache" : "  buff/cache", "   available\n");
  printAmounts(proc.out(), options, "Mem:", amounts);
  printAmounts(proc.out(), options, "Swap:", noSwap);
  if (options.showsTotal)
    printAmounts(proc.out(), options, "Total:", {amounts.data(), std::size(noSwap)});
}

int runFree(Process &proc, FreeOptions &options, Args operands) {
  requireOperands(proc, operands, 0, 0);
  const std::optional<Nanoseconds> interval = parseDuration(options.interval.value_or("1"));
  if (!interval || *interval == 0)
    return proc.warn("seconds argument `", *options.interval, "' is not positive number");
  uint64_t left = options.interval ? UINT64_MAX : 1;
  if (options.count)
    left = parseCountOrDie(proc, *options.count, "failed to parse count argument", {.lowest = 1});
  printMemory(proc, options);
  while (--left > 0) {
    proc.out().put('\n');
    proc.sleep(*interval);
    printMemory(proc, options);
  }
  return 0;
}

} // namespace

extern constexpr Command freeCommand =
    makeCommand<runFree>({"free", "[OPTION]...", "Show the sandbox's memory, out of its limit.", kFreeOptions, 1,
                          Syntax::Gnu, kProcpsVersion});

} // namespace vshvm
