// Signal numbers and names, as on Linux whatever the host is.
#pragma once

#include "base/containers.h"

#include <optional>

namespace vshvm {

inline constexpr int kSigHup = 1, kSigInt = 2, kSigQuit = 3, kSigKill = 9, kSigPipe = 13, kSigAlarm = 14, kSigTerm = 15,
                     kSigChild = 17, kSigCont = 18, kSigStop = 19, kSigTerminalStop = 20, kSigTerminalIn = 21,
                     kSigTerminalOut = 22, kSigUrgent = 23, kSigFileSize = 25, kSigWindow = 28, kLastSignal = 64;

// Without "SIG". Empty for a number that has no name.
String signalName(int signal);
// As "Terminated".
String signalDescription(int signal);
// Every number and name, in columns, as `kill -l` prints them.
String signalTable();
// A number from 0, or a name in any case with or without "SIG".
std::optional<int> parseSignal(std::string_view text);

// A bit for each signal.
using SignalSet = uint64_t;
constexpr SignalSet signalBit(int signal) { return SignalSet{1} << (signal - 1); }

// How a process ended.
struct ExitStatus {
  int code = 0;
  int signal = 0; // What killed it, if anything did.

  int forShell() const { return signal ? 128 + signal : code; }
};

} // namespace vshvm
