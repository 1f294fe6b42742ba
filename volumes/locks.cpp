#include "volumes/locks.h"

#include <vshvm/files.h>

#include <fcntl.h>
#include <libdeflate.h>

namespace vshvm {
namespace {

constexpr int kKeyBits = 30;
constexpr int64_t kKeyCount = int64_t{1} << kKeyBits;
constexpr int64_t kFirstLock = int64_t{1} << 40;
// From here on, a shared lock on a byte says that a holder of one key waits for another.
constexpr int64_t kFirstWait = int64_t{1} << 61;
// The host searches a file's locks one by one, so past the first of these a mount tries for one lock on all keys.
constexpr size_t kManyKeys = 2048, kMostKeys = 16384;
constexpr int kLongestCircle = 64;

int64_t waitsOf(VolumeLocks::Key held) { return kFirstWait + held * kKeyCount; }

VolumeLocks::Key hashOf(std::string_view text) {
  return static_cast<VolumeLocks::Key>(libdeflate_crc32(0, text.data(), text.size()) % kKeyCount);
}

} // namespace

VolumeLocks::Key VolumeLocks::keyOf(std::string_view container, LockKind kind, std::string_view subject) {
  const std::string text =
      std::string(container) + (kind == LockKind::Flock ? ":flock:" : ":fcntl:") + std::string(subject);
  return hashOf(text);
}

VolumeLocks::VolumeLocks(std::string path, std::string_view container)
    : path_(std::move(path)), firstByte_(kFirstLock + hashOf(container) * kKeyCount) {}

// It never waits for that, and after it waits for nothing, so it brings about no circle.
void VolumeLocks::tryToHoldAll() {
  if (!holdsAll_ && file_.isWritable())
    holdsAll_ = !file_.lockRange(LockMode::Exclusive, firstByte_, kKeyCount);
}

void VolumeLocks::holdOnlyClaimed() noexcept {
  int64_t next = 0;
  const auto releaseUpTo = [&](int64_t end) {
    if (end > next)
      file_.lockRange(LockMode::None, firstByte_ + next, end - next);
    next = end + 1;
  };
  for (const auto &[key, state] : states_) {
    releaseUpTo(key);
    file_.lockRange(state.held, firstByte_ + key, 1);
  }
  releaseUpTo(kKeyCount);
  holdsAll_ = false;
}

VolumeLocks::Claim VolumeLocks::claim(Key key, LockMode mode) {
  if (file_.get() < 0)
    if (const Error error = file_.open(AT_FDCWD, path_.c_str(), LockDescriptor::Access::Most))
      throw FileError(error.code());
  if (states_.size() >= kManyKeys)
    tryToHoldAll();
  if (states_.size() >= kMostKeys && !states_.contains(key))
    throw FileError(ENOLCK);
  const Place place = states_.try_emplace(key).first;
  State &state = place->second;
  const bool isHeld = state.held >= mode;
  if (!isHeld) {
    // Whoever cannot write to the volume has nothing to keep readers from.
    const LockMode hostMode = file_.isWritable() ? mode : LockMode::Shared;
    const Error error = holdsAll_ ? Error() : file_.lockRange(hostMode, firstByte_ + key, 1);
    if (error)
      relax(place);
    if (error.is(EAGAIN))
      return Claim::Refused;
    if (error)
      throw FileError(error.code());
    state.held = mode;
  }
  ++state.claims[static_cast<int>(mode)];
  return isHeld ? Claim::Held : Claim::Taken;
}

void VolumeLocks::claimAgain(Key key, LockMode mode) noexcept {
  ++states_.find(key)->second.claims[static_cast<int>(mode)];
}

void VolumeLocks::release(Key key, LockMode mode, bool lingers) noexcept {
  const Place place = states_.find(key);
  State &state = place->second;
  --state.claims[static_cast<int>(mode)];
  if (lingers && !holdsAll_)
    state.lingering = std::max(state.lingering, mode);
  relax(place);
}

// Leaves it no stronger than it need be.
void VolumeLocks::relax(Place place) noexcept {
  State &state = place->second;
  LockMode needed = state.lingering;
  for (const LockMode mode : {LockMode::Shared, LockMode::Exclusive})
    if (state.claims[static_cast<int>(mode)] > 0)
      needed = std::max(needed, mode);
  if (needed < state.held) {
    if (!holdsAll_)
      file_.lockRange(needed, firstByte_ + place->first, 1);
    state.held = needed;
    stopWaiting(); // What it has told others is out of date.
  }
  if (needed == LockMode::None)
    states_.erase(place);
}

void VolumeLocks::endTransaction() noexcept {
  stopWaiting();
  for (Place next = states_.begin(); next != states_.end();) {
    const Place place = next++;
    place->second.lingering = LockMode::None;
    relax(place);
  }
  if (holdsAll_)
    holdOnlyClaimed();
  if (states_.empty())
    file_.close();
}

bool VolumeLocks::waitsInCircle(Key key) {
  if (!isWaiting_)
    for (const auto &[held, state] : states_)
      file_.lockRange(LockMode::Shared, waitsOf(held) + key, 1);
  isWaiting_ = true;
  for (int length = 0; length < kLongestCircle; ++length) {
    const Result<LockDescriptor::Lock> wait = file_.findLock(waitsOf(key), kKeyCount);
    if (!wait || wait->mode == LockMode::None || wait->start < waitsOf(key))
      return false;
    key = static_cast<Key>(wait->start - waitsOf(key));
    if (states_.contains(key)) {
      stopWaiting(); // At once, so that the others in the circle do not give up too.
      return true;
    }
  }
  return false;
}

void VolumeLocks::stopWaiting() noexcept {
  if (isWaiting_)
    file_.lockRange(LockMode::None, kFirstWait, 0);
  isWaiting_ = false;
}

} // namespace vshvm
