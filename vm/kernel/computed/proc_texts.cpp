#include "vm/kernel/computed/proc_texts.h"

#include "text/format/padded_digits.h"
#include "vm/fs/mounts.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/system.h"

namespace vshvm::proc_texts {
namespace {

constexpr Nanoseconds kTick = kSecond / 100;

void addKilobytes(String &text, std::string_view name, uint64_t bytes) {
  constexpr size_t kNumberEnd = 24;
  const String number = concat(bytes / 1024);
  const size_t taken = name.size() + 1 + number.size();
  append(text, name, ':', String(taken < kNumberEnd ? kNumberEnd - taken : 1, ' '), number, " kB\n");
}

String withOctalEscapes(std::string_view path) {
  String text;
  for (const char c : path) {
    if (contains(" \t\n\\", c))
      append(text, '\\', paddedDigits<8>(c, 3));
    else
      text += c;
  }
  return text;
}

std::string_view stateName(char state) {
  switch (state) {
  case 'R': return "running";
  case 'T': return "stopped";
  default: return "sleeping";
  }
}

} // namespace

String bootId(Process &viewer) {
  constexpr uint64_t kOddMixer = 0x9e3779b97f4a7c15;
  const uint64_t high = static_cast<uint64_t>(viewer.kernel().machine.bootTime + 1) * kOddMixer;
  return concat(formatUuid(high, high * kOddMixer), '\n');
}

String cpuInfo(Process &) {
  return "processor\t: 0\nvendor_id\t: vshvm\ncpu family\t: 6\nmodel\t\t: 0\nmodel name\t: vshvm virtual processor\n"
         "cpu MHz\t\t: 1000.000\ncache size\t: 1024 KB\nphysical id\t: 0\nsiblings\t: 1\ncore id\t\t: 0\n"
         "cpu cores\t: 1\nflags\t\t: fpu lm\nbogomips\t: 2000.00\n\n";
}

String loadAverage(Process &viewer) {
  const Kernel &kernel = viewer.kernel();
  return concat("0.00 0.00 0.00 1/", kernel.processes.all().size() + 1, ' ', kernel.machine.lastPid, '\n');
}

String memoryInfo(Process &viewer) {
  const MemoryUse memory = memoryUse(viewer);
  String text;
  addKilobytes(text, "MemTotal", memory.total);
  for (const std::string_view name : {"MemFree", "MemAvailable"})
    addKilobytes(text, name, memory.total - memory.used);
  for (const std::string_view name :
       {"Buffers", "Cached", "SwapCached", "SwapTotal", "SwapFree", "Dirty", "Shmem", "Slab", "SReclaimable"})
    addKilobytes(text, name, 0);
  return text;
}

// A mount's source is the host's business, and a hidden one is left out.
String mounts(Process &viewer) {
  String text = "tmpfs / tmpfs rw,relatime 0 0\nproc /proc proc ro,nosuid,nodev,noexec,relatime 0 0\n";
  FileSystem &fileSystem = viewer.kernel().fileSystem;
  if (!fileSystem.findMounts())
    return text;
  for (const InodeId root : fileSystem.findMounts()->roots()) {
    const Result<String> path = Files(fileSystem, viewer).at(root).realPath(".");
    const Result<Stat> place = Files(fileSystem, viewer).at(root).statWithoutSize(".");
    if (path && place)
      append(text, "tmpfs ", withOctalEscapes(*path), " tmpfs ", place->withheld & kMayWrite ? "ro" : "rw",
             ",nosuid,relatime 0 0\n");
  }
  return text;
}

// Time is not counted by process, so all of it passes for idle.
String systemStat(Process &viewer) {
  const Machine &machine = viewer.kernel().machine;
  const String times = concat(" 0 0 0 ", vshvm::uptime(viewer) / kTick, " 0 0 0 0 0 0\n");
  return concat("cpu ", times, "cpu0", times, "btime ", machine.bootTime / kSecond, "\nprocesses ", machine.lastPid,
                "\nprocs_running 1\nprocs_blocked 0\n");
}

String uptime(Process &viewer) {
  const Nanoseconds time = vshvm::uptime(viewer);
  const String seconds = concat(time / kSecond, '.', paddedDigits<10>(time % kSecond / kTick, 2));
  return concat(seconds, ' ', seconds, '\n');
}

String version(Process &) {
  return concat(kSystemName, " version ", kSystemRelease, " (vshvm) ", kSystemVersion, '\n');
}

String environment(const Process *process) {
  String text;
  if (process && process->environment)
    for (const Environment::Entry &entry : process->environment->entries)
      append(text, entry.name, '=', entry.value, '\0');
  return text;
}

String stat(Process &viewer, const ProcessFacts &facts) {
  constexpr int kUsualPriority = 20, kFieldsAfterStart = 30;
  const Nanoseconds started = facts.born - viewer.kernel().machine.bootTime;
  String text = concat(facts.pid, " (", facts.name, ") ", facts.state, ' ', facts.parent, ' ', facts.group, ' ',
                       facts.session, " 0 -1 0 0 0 0 0 0 0 0 0 ", kUsualPriority + facts.niceness, ' ', facts.niceness,
                       " 1 0 ", started / kTick);
  for (int field = 0; field < kFieldsAfterStart; ++field)
    text += " 0";
  return text += '\n';
}

String status(const ProcessFacts &facts, const Process *process) {
  const Owner real = facts.credentials.real, effective = facts.credentials.effective;
  String text = concat("Name:\t", facts.name, "\nUmask:\t", paddedDigits<8>(process ? process->umask : 022, 4),
                       "\nState:\t", facts.state, " (", stateName(facts.state), ")\nTgid:\t", facts.pid,
                       "\nNgid:\t0\nPid:\t", facts.pid, "\nPPid:\t", facts.parent, "\nTracerPid:\t0\n");
  append(text, "Uid:\t", real.user, '\t', effective.user, '\t', effective.user, '\t', effective.user, '\n');
  append(text, "Gid:\t", real.group, '\t', effective.group, '\t', effective.group, '\t', effective.group, '\n');
  text += "FDSize:\t64\nGroups:\t";
  for (const AccountId group : facts.credentials.otherGroups())
    append(text, group, ' ');
  text += facts.credentials.otherGroups().empty() ? " \n" : "\n";
  // Processes share one heap, so none has a size of its own.
  for (const std::string_view name : {"VmPeak", "VmSize", "VmHWM", "VmRSS"})
    append(text, name, ":\t       0 kB\n");
  append(text, "Threads:\t1\nSigPnd:\t", paddedDigits<16>(process ? process->pendingSignals : 0, 16), "\nSigBlk:\t",
         paddedDigits<16>(0, 16), "\nSigIgn:\t", paddedDigits<16>(process ? process->ignoredSignals : 0, 16),
         "\nSigCgt:\t", paddedDigits<16>(process ? process->caughtSignals : 0, 16), '\n');
  return text;
}

} // namespace vshvm::proc_texts
