#pragma once

#include "coreutils/common/modes.h"

namespace vshvm {

// The character device that has these numbers on Linux, if the sandbox has it.
inline std::optional<Device> findDevice(uint64_t major, uint64_t minor) {
  if (major == 1 && minor == 8) // /dev/random is the same as /dev/urandom.
    return Device::Random;
  for (const Device device : {Device::Null, Device::Zero, Device::Full, Device::Random, Device::Terminal}) {
    Stat file;
    file.device = device;
    const DeviceNumber number = deviceNumberOf(file);
    if (number.major == major && number.minor == minor)
      return device;
  }
  return std::nullopt;
}

} // namespace vshvm
