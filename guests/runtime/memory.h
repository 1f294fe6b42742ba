// A guest's 32-bit address space. From the bottom, it has a page of zeros, the first thread's stack, the program's data
// and what mmap has given out.
//
// - The guest may touch one range, from the end of that stack to just past the highest mapping. All of it is charged,
//   holes included, so nothing that the guest does makes the host use more.
// - Shared pages are charged once, whoever maps them.
// - One process runs on it at a time: the parent of a vfork waits.
#pragma once

#include "base/containers.h"
#include "base/ref.h"
#include "base/result.h"
#include "guests/native/abi.h"
#include "guests/runtime/image.h"
#include "guests/runtime/shared_pages.h"

namespace vshvm::guests {

using Address = uint32_t;

// Ends a system call with that error.
struct CallFailed {
  int code;
};

struct SharedView {
  uint64_t end() const { return address + part.size; }

  Address address;
  SharedPart part;
};

class Memory : public Counted {
public:
  // The image is the memory from the start of the data.
  Memory(const GuestProgram &program, const Image &image);
  Memory(const Memory &other);
  ~Memory();

  GuestState &state() const { return *state_; }
  std::string_view image() const { return {base_ + program_.dataStart, mappedEnd_ - program_.dataStart}; }

  // These throw CallFailed for what the guest could not touch either.
  std::span<char> bytes(Address address, uint64_t size) const {
    if (size != 0 && (address < state_->low || address + size > state_->top)) [[unlikely]]
      throw CallFailed{EFAULT};
    return {base_ + address, size};
  }
  std::string_view view(Address address, uint64_t size) const { return {bytes(address, size).data(), size}; }
  // Up to its NUL.
  std::string_view text(Address address) const;
  void write(Address address, std::string_view text) const {
    text.copy(bytes(address, text.size()).data(), text.size());
  }
  template <class T> T load(Address address) const {
    T value;
    std::memcpy(&value, bytes(address, sizeof value).data(), sizeof value);
    return value;
  }
  template <class T> void store(Address address, const T &value) const {
    std::memcpy(bytes(address, sizeof value).data(), &value, sizeof value);
  }
  template <class T> void storeIfAsked(Address address, const T &value) const {
    if (address)
      store(address, value);
  }

  // The first thread must ask before its stack pointer passes this.
  Address stackFloor() const { return static_cast<Address>(state_->low + kPageSize); }
  bool growStack(Address pointer);

  // Addresses and sizes are whole pages. What is new holds zeros.
  Result<Address> map(uint64_t size);
  void unmap(Address address, uint64_t size);
  bool isMapped(Address address, uint64_t size) const;
  // Maps what follows a mapping, if that is free.
  bool extend(Address end, uint64_t size);

  // Puts them in place of pages that are mapped and private.
  void share(Address address, const SharedPart &part);
  // Puts zeros in place of any shared pages there.
  void unshare(uint64_t start, uint64_t end);
  // As far as they lie there.
  Vector<SharedView> sharedViews(uint64_t start = 0, uint64_t end = UINT64_MAX) const;

private:
  struct Hole {
    uint64_t start, end;
  };

  Memory(const GuestProgram &program, AddressSpace spare);
  void copyIn(const HostFile &image);
  void pay(uint64_t size);
  void allow(uint64_t low, uint64_t top);
  void clearStale(uint64_t start, uint64_t end);
  bool tryToReplace(uint64_t start, uint64_t end, int protection, int descriptor = -1) noexcept;
  void replace(uint64_t start, uint64_t end, int protection, int descriptor = -1);
  void take(Vector<Hole>::iterator hole, uint64_t size);
  void clear(uint64_t start, uint64_t end);

  const GuestProgram &program_;
  const Image *preparedImage_ = nullptr; // It gets the pages when this is done with them.
  AddressSpace space_;
  char *const base_;
  uint64_t heapStep_; // The top is a multiple of it.
  GuestState *state_ = nullptr;
  Charge paid_;
  uint64_t mappedEnd_ = 0;
  uint64_t usedEnd_ = 0; // Nothing above has been given out since it was last zeros.
  Vector<Hole> holes_;   // In order, apart from each other, and below mappedEnd_.
  Vector<SharedView> views_;
  // It spans all that has been shared, whatever a limit has interrupted since. None of that may pass to another
  // process.
  struct {
    uint64_t start = UINT64_MAX, end = 0;
  } everShared_;
};

} // namespace vshvm::guests
