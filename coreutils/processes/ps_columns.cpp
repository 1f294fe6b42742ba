#include "coreutils/processes/ps_columns.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr int64_t kDay = 24 * kSecondsPerHour;

template <auto kMember> String number(const PsRow &row) { return concat(row.process.*kMember); }
template <Owner Credentials::*kWhich, AccountId Owner::*kPart> String id(const PsRow &row) {
  return concat(row.process.credentials.*kWhich.*kPart);
}
template <Owner Credentials::*kWhich> String userName(const PsRow &row) {
  return row.accounts.userNameOrId((row.process.credentials.*kWhich).user);
}
template <Owner Credentials::*kWhich> String groupName(const PsRow &row) {
  return row.accounts.groupNameOrId((row.process.credentials.*kWhich).group);
}

int64_t birth(const PsRow &row) { return row.process.born; }
int64_t age(const PsRow &row) { return std::max<Nanoseconds>(row.now - row.process.born, 0); }

String started(const PsRow &row, std::string_view today, std::string_view earlier) {
  return formatTime(age(row) < kDay * kSecond ? today : earlier,
                    row.zone.toCivil(Instant::fromNanoseconds(birth(row))));
}
String shortStart(const PsRow &row) { return started(row, "%H:%M", "%b%d"); }

String elapsed(const PsRow &row) {
  const int64_t seconds = age(row) / kSecond;
  const String time = formatTime(seconds < kSecondsPerHour ? "%M:%S" : "%H:%M:%S", toCivil({seconds}));
  return seconds < kDay ? time : concat(seconds / kDay, '-', time);
}

String state(const PsRow &row) { return concat(row.process.state); }
String stateAndFlags(const PsRow &row) {
  const ProcessFacts &process = row.process;
  return concat(process.state, process.niceness < 0 ? "<" : "", process.niceness > 0 ? "N" : "",
                process.pid == process.session ? "s" : "");
}

String name(const PsRow &row) { return concat(row.branches, printableInLine(row.process.name)); }
String arguments(const PsRow &row) { return concat(row.branches, row.process.commandLine()); }

// Processes share one thread and one heap, so none has a CPU time or a size of its own.
String zero(const PsRow &) { return "0"; }
String noShare(const PsRow &) { return "0.0"; }
String noTime(const PsRow &) { return "00:00:00"; }
String noTerminal(const PsRow &) { return "?"; }
String unknown(const PsRow &) { return "-"; }

constexpr auto kReal = &Credentials::real, kEffective = &Credentials::effective;

constexpr PsColumn kColumns[] = {
    {"pid", "PID", 7, number<&ProcessFacts::pid>},
    {"ppid", "PPID", 7, number<&ProcessFacts::parent>},
    {"pgid", "PGID", 7, number<&ProcessFacts::group>},
    {"pgrp", "PGRP", 7, number<&ProcessFacts::group>},
    {"sid", "SID", 7, number<&ProcessFacts::session>},
    {"sess", "SESS", 7, number<&ProcessFacts::session>},
    {"user", "USER", -8, userName<kEffective>},
    {"uname", "USER", -8, userName<kEffective>},
    {"euser", "EUSER", -8, userName<kEffective>},
    {"ruser", "RUSER", -8, userName<kReal>},
    {"group", "GROUP", -8, groupName<kEffective>},
    {"egroup", "EGROUP", -8, groupName<kEffective>},
    {"rgroup", "RGROUP", -8, groupName<kReal>},
    {"uid", "UID", 5, id<kEffective, &Owner::user>},
    {"euid", "EUID", 5, id<kEffective, &Owner::user>},
    {"ruid", "RUID", 5, id<kReal, &Owner::user>},
    {"gid", "GID", 5, id<kEffective, &Owner::group>},
    {"egid", "EGID", 5, id<kEffective, &Owner::group>},
    {"rgid", "RGID", 5, id<kReal, &Owner::group>},
    {"tty", "TT", -8, noTerminal},
    {"tt", "TT", -8, noTerminal},
    {"tname", "TTY", -8, noTerminal},
    {"time", "TIME", 8, noTime},
    {"cputime", "TIME", 8, noTime},
    {"bsdtime", "TIME", 6, [](const PsRow &) { return String("0:00"); }},
    {"c", "C", 2, zero},
    {"f", "F", 1, zero},
    {"pcpu", "%CPU", 4, noShare},
    {"%cpu", "%CPU", 4, noShare},
    {"pmem", "%MEM", 4, noShare},
    {"%mem", "%MEM", 4, noShare},
    {"vsz", "VSZ", 6, zero},
    {"vsize", "VSZ", 6, zero},
    {"rss", "RSS", 5, zero},
    {"sz", "SZ", 5, zero},
    {"wchan", "WCHAN", -6, unknown},
    {"nlwp", "NLWP", 4, [](const PsRow &) { return String("1"); }},
    {"ni", "NI", 3, number<&ProcessFacts::niceness>},
    {"nice", "NI", 3, number<&ProcessFacts::niceness>},
    {"pri", "PRI", 3, [](const PsRow &row) { return concat(19 - row.process.niceness); }},
    {"opri", "PRI", 3, [](const PsRow &row) { return concat(80 + row.process.niceness); }},
    {"priority", "PRI", 3, [](const PsRow &row) { return concat(20 + row.process.niceness); }},
    {"addr_1", "ADDR", -1, unknown},
    {"tpgid", "TPGID", 7, [](const PsRow &) { return String("-1"); }},
    {"stat", "STAT", -4, stateAndFlags},
    {"state", "S", -1, state},
    {"s", "S", -1, state},
    {"stime", "STIME", -5, shortStart, birth},
    {"start_time", "START", -5, shortStart, birth},
    {"bsdstart", "START", 6, [](const PsRow &row) { return started(row, "%H:%M", "%b %e"); }, birth},
    {"start", "STARTED", 8, [](const PsRow &row) { return started(row, "%T", "%b %d"); }, birth},
    {"lstart", "STARTED", 24, [](const PsRow &row) { return started(row, "%c", "%c"); }, birth},
    {"etime", "ELAPSED", 11, elapsed, age},
    {"etimes", "ELAPSED", 7, [](const PsRow &row) { return concat(age(row) / kSecond); }, age},
    {"comm", "COMMAND", -15, name},
    {"ucomm", "COMMAND", -15, name},
    {"ucmd", "CMD", -15, name},
    {"args", "COMMAND", -27, arguments},
    {"command", "COMMAND", -27, arguments},
    {"cmd", "CMD", -27, arguments},
};

} // namespace

const PsColumn *findPsColumn(std::string_view name) {
  const PsColumn *known =
      std::find_if(std::begin(kColumns), std::end(kColumns), [&](const PsColumn &each) { return each.name == name; });
  return known == std::end(kColumns) ? nullptr : known;
}

} // namespace vshvm
