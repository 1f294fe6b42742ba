#pragma once

#include "vm/kernel/socket.h"

namespace vshvm {

// Gives a socket a descriptor while it lives, by which `ss -p` and `lsof` find its process.
class HeldSocket {
public:
  HeldSocket(Process &proc, Ref<Socket> socket)
      : proc_(proc), socket_(std::move(socket)), number_(proc.freeDescriptor(kStderr + 1)) {
    proc_.setDescriptor(number_, socket_);
  }
  HeldSocket(Process &proc, AddressFamily family) : HeldSocket(proc, makeRef<Socket>(proc, family)) {}
  HeldSocket(const HeldSocket &) = delete;
  ~HeldSocket() { proc_.setDescriptor(number_, nullptr); }

  Socket &operator*() const { return *socket_; }
  Socket *operator->() const { return socket_.get(); }

private:
  Process &proc_;
  Ref<Socket> socket_;
  int number_;
};

} // namespace vshvm
