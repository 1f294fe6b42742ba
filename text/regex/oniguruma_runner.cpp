#include "text/regex/oniguruma_runner.h"

#include "base/check.h"
#include "base/headroom.h"
#include "text/regex/library_headers/oniguruma_hooks.h"
#include "text/regex/out_of_memory.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

namespace vshvm::regex {
namespace {

// From this size on, blocks come from realloc, which can double the library's stack without a second copy of it.
constexpr size_t kLargeBlock = size_t{256} << 10;

// The runner whose call is inside the library on this thread. The two functions are never inlined, since the meter may
// pause a fiber, which may then resume on another thread.
constinit thread_local OnigurumaRunner *runnerInLibrary = nullptr;
[[gnu::noinline]] OnigurumaRunner *activeRunner() { return runnerInLibrary; }
[[gnu::noinline]] void setActiveRunner(OnigurumaRunner *runner) { runnerInLibrary = runner; }

// With no runner active, its few tables come from malloc, and they are never freed.
bool initializeLibrary() {
  CHECK(!activeRunner());
  OnigEncoding encodings[] = {ONIG_ENCODING_UTF8, ONIG_ENCODING_ASCII};
  onig_initialize(encodings, std::size(encodings));
  onig_set_parse_depth_limit(1024);             // As jq does.
  onig_set_subexp_call_max_nest_level(INT_MAX); // A deeper call would fail to match, with no error.
  return true;
}

const OnigUChar *bytesOf(std::string_view text) { return reinterpret_cast<const OnigUChar *>(text.data()); }

} // namespace

void OnigurumaRunner::callLibrary(llvm::function_ref<void()> call) {
  CHECK(!activeRunner());
  if (setjmp(escape_) != 0) {
    freeAll();
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  setActiveRunner(this);
  call();
  setActiveRunner(nullptr);
}

// No frame from here up to callLibrary may have a destructor to run.
void OnigurumaRunner::callMeter(llvm::function_ref<void()> call) {
  setActiveRunner(nullptr);
  try {
    call();
  } catch (...) {
    failure_ = std::current_exception();
  }
  if (failure_)
    std::longjmp(escape_, 1);
  setActiveRunner(this);
}

void OnigurumaRunner::freeBlock(Block &block) {
  blocks_.remove(block);
  if (block.size < kLargeBlock)
    return deallocate(&block, sizeof(Block) + block.size);
  refundMemory(block.size);
  std::free(&block);
}

// `old` is null or a smaller large block.
OnigurumaRunner::Block *OnigurumaRunner::growLargeBlock(Block *old, size_t bytes) {
  const size_t growth = bytes - (old ? old->size : 0);
  if (isSearching_ && growth > spareMemory())
    throw RegexOutOfMemory();
  chargeWork(growth / Meter::kBytesPerWork / 8);
  chargeMemory(growth);
  if (old)
    blocks_.remove(*old);
  void *memory = std::realloc(static_cast<void *>(old), sizeof(Block) + bytes);
  if (memory)
    return new (memory) Block;
  if (old)
    blocks_.push_back(*old);
  refundMemory(growth);
  Meter::exceed(Limit::Memory);
}

void OnigurumaRunner::freeAll() {
  compiled_ = nullptr;
  while (!blocks_.empty())
    freeBlock(blocks_.front());
}

String OnigurumaRunner::describe(int error, OnigErrorInfo *details) {
  OnigErrorInfo none = {ONIG_ENCODING_ASCII};
  OnigUChar message[ONIG_MAX_ERROR_MESSAGE_LEN];
  const int length = onig_error_code_to_str(message, error, details ? details : &none);
  return {reinterpret_cast<const char *>(message), static_cast<size_t>(length)};
}

String OnigurumaRunner::compile() {
  [[maybe_unused]] static const bool isInitialized = initializeLibrary();
  CHECK(!compiled_);
  isSearching_ = false;
  int status = ONIG_NORMAL;
  OnigErrorInfo details = {};
  callLibrary([&] {
    const OnigUChar *start = bytesOf(pattern_);
    status = onig_new(&compiled_, start, start + pattern_.size(), options_, encoding_, syntax_, &details);
    region_ = onig_region_new();
    parameters_ = onig_new_match_param();
    onig_set_callout_user_data_of_match_param(parameters_, &workLeft_);
  });
  return status == ONIG_NORMAL ? String() : describe(status, &details);
}

int OnigurumaRunner::search(std::string_view text, size_t from, OnigOptionType options) {
  if (text.size() > INT_MAX) // Its offsets are ints.
    return ONIGERR_INVALID_ARGUMENT;
  if (!compiled_)
    compile();
  // A few retries for each character are no sign of a pattern that blows up, however long the text.
  constexpr size_t kRetries = 10'000'000, kRetriesPerByte = 4;
  onig_set_retry_limit_in_match_of_match_param(parameters_, kRetries + kRetriesPerByte * text.size());
  isSearching_ = true;
  int result = ONIG_MISMATCH;
  callLibrary([&] {
    const OnigUChar *start = bytesOf(text), *end = start + text.size();
    result = onig_search_with_param(compiled_, start, end, start + from, end, region_, options, parameters_);
  });
  const size_t passedOver = (result >= 0 ? result : text.size()) - from;
  chargeWork(16 + passedOver / 4);
  return result;
}

struct OnigurumaHooks {
  using Block = OnigurumaRunner::Block;

  static void *resize(void *memory, size_t bytes) {
    OnigurumaRunner *runner = activeRunner();
    if (!runner)
      return std::realloc(memory, bytes);
    Block *old = memory ? static_cast<Block *>(memory) - 1 : nullptr;
    const bool growsInPlace = old && old->size >= kLargeBlock && bytes >= old->size;
    Block *block = nullptr;
    runner->callMeter([&] {
      if (bytes < kLargeBlock)
        block = new (allocate(sizeof(Block) + bytes)) Block;
      else
        block = runner->growLargeBlock(growsInPlace ? old : nullptr, bytes);
    });
    block->size = bytes;
    runner->blocks_.push_back(*block);
    if (memory && !growsInPlace) {
      std::memcpy(static_cast<void *>(block + 1), memory, std::min(bytes, old->size));
      runner->freeBlock(*old);
    }
    return block + 1;
  }

  static void release(void *memory) {
    OnigurumaRunner *runner = activeRunner();
    if (!runner)
      std::free(memory);
    else if (memory)
      runner->freeBlock(static_cast<Block *>(memory)[-1]);
  }

  static void compileStep() {
    constexpr unsigned kStepsPerCheck = 16;
    OnigurumaRunner *runner = activeRunner();
    if (!runner || ++runner->compileSteps_ % kStepsPerCheck != 0)
      return;
    runner->callMeter([] {
      checkStack();
      chargeWork(kStepsPerCheck);
    });
  }

  static void lookAtClock() {
    if (OnigurumaRunner *runner = activeRunner())
      runner->callMeter([] { checkDeadline(); });
  }

  static void stepsSpent() {
    OnigurumaRunner &runner = *activeRunner();
    const size_t spent = OnigurumaRunner::kBatch - runner.workLeft_;
    runner.workLeft_ = OnigurumaRunner::kBatch;
    runner.callMeter([&] {
      chargeWork(spent);
      checkDeadline();
    });
  }
};

} // namespace vshvm::regex

using vshvm::regex::OnigurumaHooks;

void *vshvmOnigurumaResize(void *memory, size_t bytes) { return OnigurumaHooks::resize(memory, bytes); }
void *vshvmOnigurumaZeroed(size_t count, size_t size) {
  return std::memset(OnigurumaHooks::resize(nullptr, count * size), 0, count * size);
}
void vshvmOnigurumaFree(void *memory) { OnigurumaHooks::release(memory); }
void vshvmOnigurumaCompileStep() { OnigurumaHooks::compileStep(); }
void vshvmOnigurumaLookAtClock() { OnigurumaHooks::lookAtClock(); }
void vshvmOnigurumaStepsSpent() { OnigurumaHooks::stepsSpent(); }
