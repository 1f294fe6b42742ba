#include "guests/runtime/memory.h"

#include "guests/runtime/processor.h"

#include <algorithm>

namespace vshvm::guests {
namespace {

// The most that an address and an offset add up to, and a page for the width of an access.
constexpr size_t kReach = (size_t{8} << 30) + kPageSize;
constexpr uint64_t kHugePageSize = 2 << 20;
constexpr uint64_t kLowestStack = 64 << 10;
// No address may look like an error's number.
constexpr uint64_t kHighestEnd = (uint64_t{4} << 30) - (1 << 20);
constexpr uint64_t kStackStep = 64 << 10, kHeapStep = 256 << 10, kMostStaleStack = 2 * kStackStep;
// Up to this size, writing zeros is quicker than getting new pages, so freed ones are kept.
constexpr uint64_t kMostKept = 4 << 20;
// The host allows a process only so many mappings, so each is charged as if it were this large.
constexpr uint64_t kViewCost = 256 << 10;

// The first place that suits huge pages, and has room for the state below it.
char *baseIn(const Mapping &mapping) {
  return mapping.start() + kHugePageSize - reinterpret_cast<uintptr_t>(mapping.start()) % kHugePageSize;
}

AddressSpace reserveAddresses() {
  auto mapping = std::make_unique<Mapping>(kHugePageSize + kReach, PROT_NONE);
  char *const base = baseIn(*mapping);
  // A function that takes any number of arguments is given a null list for none, and many read one regardless.
  if (mprotect(base - GUEST_STATE_DISTANCE, GUEST_STATE_DISTANCE, PROT_READ | PROT_WRITE) ||
      mprotect(base, kPageSize, PROT_READ))
    Meter::exceed(Limit::Processes);
  return {std::move(mapping)};
}

} // namespace

Memory::Memory(const GuestProgram &program, AddressSpace spare)
    : program_(program), space_(spare.mapping ? std::move(spare) : reserveAddresses()), base_(baseIn(*space_.mapping)),
      heapStep_(kHeapStep) {
  state_ = new (base_ - GUEST_STATE_DISTANCE)
      GuestState{.low = program.dataStart, .top = program.dataStart, .memory = base_, .leave = vshvmLeaveGuest};
}

Memory::Memory(const GuestProgram &program, const Image &image) : Memory(program, image.takeSpare()) {
  const uint64_t imageEnd = roundUp(program.dataStart + image.file.size(), kPageSize);
  mappedEnd_ = usedEnd_ = std::max(imageEnd, roundUp(program.heapStart, kPageSize));
  if (mappedEnd_ > kHighestEnd)
    Meter::exceed(Limit::Memory);
  if (image.isPrepared) {
    heapStep_ = kHugePageSize;
    copyIn(image.file);
    preparedImage_ = &image;
  } else {
    allow(program.dataStart - kStackStep, roundUp(mappedEnd_, heapStep_));
    replace(program.dataStart, imageEnd, PROT_READ | PROT_WRITE, image.file.descriptor());
  }
}

void Memory::copyIn(const HostFile &image) {
  const bool isNew = space_.staleEnd == 0;
  const uint64_t low = program_.dataStart - kStackStep, top = roundUp(mappedEnd_, heapStep_);
  if (isNew)
    madvise(base_ + low, kHighestEnd - low, MADV_HUGEPAGE);
  // The image's own place need not be cleared first.
  state_->top = program_.dataStart + image.size();
  allow(low, top);
  if (isNew)
    madvise(base_ + low, top - low, MADV_POPULATE_WRITE);
  if (!image.readAt(0, base_ + program_.dataStart, image.size()))
    Meter::exceed(Limit::Memory);
}

Memory::~Memory() {
  if (!preparedImage_)
    return;
  if (everShared_.start < everShared_.end && !tryToReplace(everShared_.start, everShared_.end, PROT_NONE))
    return;
  // The next process is not charged for stale pages, so it gets only a few more than it needs at once.
  const uint64_t keptStart = program_.dataStart - kMostStaleStack;
  const uint64_t keptEnd = roundUp(program_.dataStart + preparedImage_->file.size() * 3 / 2, heapStep_);
  if (state_->low < keptStart && !tryToReplace(state_->low, keptStart, PROT_NONE))
    return;
  if (state_->top > keptEnd && !tryToReplace(keptEnd, state_->top, PROT_NONE))
    return;
  if (mprotect(base_ + keptStart, keptEnd - keptStart, PROT_NONE))
    return;
  space_.staleStart = keptStart;
  space_.staleEnd = std::clamp(state_->top, space_.staleEnd, keptEnd);
  preparedImage_->keepSpare(std::move(space_));
}

Memory::Memory(const Memory &other) : Memory(other.program_, AddressSpace()) {
  holes_ = other.holes_;
  views_ = other.views_;
  mappedEnd_ = usedEnd_ = other.mappedEnd_;
  allow(other.state_->low, roundUp(mappedEnd_, heapStep_));
  Vector<Hole> skipped = holes_;
  for (const auto &[address, part] : views_) {
    part.pages->showAt(base_ + address, part.start, part.size);
    skipped.push_back({address, address + part.size});
  }
  std::ranges::sort(skipped, {}, &Hole::start);
  uint64_t start = state_->low;
  const auto copyUpTo = [&](uint64_t end) {
    chargeScan(end - start);
    madvise(base_ + start, end - start, MADV_POPULATE_WRITE); // One call is cheaper than a fault for each page.
    std::memcpy(base_ + start, other.base_ + start, end - start);
  };
  for (const Hole &hole : skipped) {
    copyUpTo(hole.start);
    start = hole.end;
  }
  copyUpTo(mappedEnd_);
}

void Memory::pay(uint64_t size) {
  chargeWork(views_.size());
  for (const SharedView &view : views_)
    size = size - view.part.size + kViewCost;
  paid_.set(size);
}

void Memory::allow(uint64_t low, uint64_t top) {
  pay(top - low);
  if (top < state_->top)
    replace(top, state_->top, PROT_NONE);
  else if (mprotect(base_ + low, top - low, PROT_READ | PROT_WRITE))
    Meter::exceed(Limit::Memory);
  clearStale(low, state_->low);
  clearStale(state_->top, top);
  state_->low = low;
  state_->top = top;
}

void Memory::clearStale(uint64_t start, uint64_t end) {
  start = std::max(start, space_.staleStart);
  end = std::min(end, space_.staleEnd);
  if (start < end)
    std::memset(base_ + start, 0, end - start);
}

bool Memory::tryToReplace(uint64_t start, uint64_t end, int protection, int descriptor) noexcept {
  const int flags = MAP_FIXED | MAP_PRIVATE | MAP_NORESERVE | (descriptor < 0 ? MAP_ANONYMOUS : 0);
  return mmap(base_ + start, end - start, protection, flags, descriptor, 0) != MAP_FAILED;
}

void Memory::replace(uint64_t start, uint64_t end, int protection, int descriptor) {
  if (tryToReplace(start, end, protection, descriptor))
    return;
  preparedImage_ = nullptr; // What is mapped there now is unknown, so nobody else may have it.
  Meter::exceed(Limit::Memory);
}

std::string_view Memory::text(Address address) const {
  const char *start = bytes(address, 1).data();
  const size_t most = state_->top - address, size = strnlen(start, most);
  if (size == most)
    throw CallFailed{EFAULT};
  chargeScan(size);
  return {start, size};
}

bool Memory::growStack(Address pointer) {
  if (pointer < kLowestStack + kPageSize)
    return false;
  if (pointer < stackFloor())
    allow((pointer - kPageSize) / kStackStep * kStackStep, state_->top);
  return true;
}

void Memory::clear(uint64_t start, uint64_t end) {
  const uint64_t used = std::clamp(usedEnd_, start, end) - start;
  if (used > kMostKept) {
    replace(start, start + used, PROT_READ | PROT_WRITE);
  } else {
    chargeScan(used);
    std::memset(base_ + start, 0, used);
  }
  usedEnd_ = std::max(usedEnd_, end);
}

void Memory::take(Vector<Hole>::iterator hole, uint64_t size) {
  clear(hole->start, hole->start + size);
  hole->start += size;
  if (hole->start == hole->end)
    holes_.erase(hole);
}

Result<Address> Memory::map(uint64_t size) {
  chargeWork(holes_.size());
  const auto hole = std::ranges::find_if(holes_, [&](const Hole &each) { return each.end - each.start >= size; });
  const auto start = static_cast<Address>(hole == holes_.end() ? mappedEnd_ : hole->start);
  return extend(start, size) ? Result<Address>(start) : Error(ENOMEM);
}

bool Memory::extend(Address end, uint64_t size) {
  if (end != mappedEnd_) {
    const auto hole = std::ranges::lower_bound(holes_, end, {}, &Hole::start);
    const bool fits = hole != holes_.end() && hole->start == end && hole->end - end >= size;
    if (fits)
      take(hole, size);
    return fits;
  }
  if (end + size > kHighestEnd)
    return false;
  if (end + size > state_->top)
    allow(state_->low, roundUp(end + size, heapStep_));
  clear(end, end + size);
  mappedEnd_ = end + size;
  return true;
}

void Memory::unmap(Address address, uint64_t size) {
  Hole freed{std::max<uint64_t>(address, roundUp(program_.heapStart, kPageSize)), std::min(address + size, mappedEnd_)};
  if (freed.start >= freed.end)
    return;
  unshare(freed.start, freed.end);
  chargeWork(holes_.size());
  const auto first = std::ranges::lower_bound(holes_, freed.start, {}, &Hole::end);
  const auto last = std::ranges::upper_bound(holes_, freed.end, {}, &Hole::start);
  if (first != last)
    freed = {std::min(freed.start, first->start), std::max(freed.end, std::prev(last)->end)};
  const auto place = holes_.erase(first, last);
  if (freed.end < mappedEnd_) {
    holes_.insert(place, freed);
    return;
  }
  mappedEnd_ = freed.start;
  if (state_->top - mappedEnd_ > kMostKept) {
    allow(state_->low, roundUp(mappedEnd_, heapStep_));
    usedEnd_ = std::min(usedEnd_, state_->top);
  }
}

void Memory::share(Address address, const SharedPart &part) {
  everShared_ = {std::min<uint64_t>(everShared_.start, address), std::max(everShared_.end, address + part.size)};
  views_.push_back({address, part});
  pay(state_->top - state_->low);
  part.pages->showAt(base_ + address, part.start, part.size);
}

void Memory::unshare(uint64_t start, uint64_t end) {
  const Vector<SharedView> lost = sharedViews(start, end);
  if (lost.empty())
    return;
  Vector<SharedView> kept = sharedViews(0, start);
  std::ranges::move(sharedViews(end), std::back_inserter(kept));
  for (const SharedView &view : lost)
    replace(view.address, view.end(), PROT_READ | PROT_WRITE);
  views_ = std::move(kept);
  pay(state_->top - state_->low);
}

Vector<SharedView> Memory::sharedViews(uint64_t start, uint64_t end) const {
  chargeWork(views_.size());
  Vector<SharedView> found;
  for (const SharedView &view : views_) {
    const uint64_t from = std::max<uint64_t>(start, view.address), to = std::min(end, view.end());
    if (from < to)
      found.push_back(
          {static_cast<Address>(from), {view.part.pages, view.part.start + from - view.address, to - from}});
  }
  return found;
}

bool Memory::isMapped(Address address, uint64_t size) const {
  const auto hole = std::ranges::upper_bound(holes_, address, {}, &Hole::end);
  return address >= state_->low && address + size <= (hole == holes_.end() ? mappedEnd_ : hole->start);
}

} // namespace vshvm::guests
