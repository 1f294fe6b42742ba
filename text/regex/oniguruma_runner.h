// Compiles and runs one pattern in Oniguruma, under the meter.
//
// library_headers/oniguruma_hooks.h leads the library's allocations and steps here. When one meets a limit, no
// exception crosses the library's C frames: it is caught, a longjmp leaves the library, all that the library allocated
// for this pattern is freed, and the exception is thrown again. The next search compiles the pattern anew.
#pragma once

#include "base/containers.h"

#include <csetjmp>
#include <exception>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/simple_ilist.h>

#define ONIG_ESCAPE_REGEX_T_COLLISION
#define ONIG_ESCAPE_UCHAR_COLLISION
#include <oniguruma.h>

namespace vshvm::regex {

class OnigurumaRunner {
public:
  OnigurumaRunner(String pattern, OnigOptionType options, OnigEncoding encoding, OnigSyntaxType *syntax)
      : pattern_(std::move(pattern)), options_(options), encoding_(encoding), syntax_(syntax) {}
  ~OnigurumaRunner() { freeAll(); }
  OnigurumaRunner(const OnigurumaRunner &) = delete;

  // Empty, or why the pattern is bad in Oniguruma's words.
  String compile();
  // Valid until a search throws.
  OnigRegex compiled() const { return compiled_; }
  // As onig_search. The text must be valid in the encoding, and `from` at the start of a character.
  int search(std::string_view text, size_t from, OnigOptionType options);
  const OnigRegion &region() const { return *region_; }
  static String describe(int error, OnigErrorInfo *details = nullptr);

private:
  friend struct OnigurumaHooks;
  // Comes before each piece of memory that the library gets.
  struct alignas(16) Block : llvm::ilist_node<Block> {
    size_t size = 0;
  };

  void callLibrary(llvm::function_ref<void()> call);
  void callMeter(llvm::function_ref<void()> call);
  void freeBlock(Block &block);
  Block *growLargeBlock(Block *old, size_t bytes);
  void freeAll();

  const String pattern_;
  const OnigOptionType options_;
  OnigEncodingType *const encoding_;
  OnigSyntaxType *const syntax_;

  // These three are in the blocks.
  OnigRegex compiled_ = nullptr;
  OnigRegion *region_ = nullptr;
  OnigMatchParam *parameters_ = nullptr;
  llvm::simple_ilist<Block> blocks_;

  static constexpr ptrdiff_t kBatch = 4096;
  ptrdiff_t workLeft_ = kBatch; // The library counts it down.
  unsigned compileSteps_ = 0;
  bool isSearching_ = false;
  std::jmp_buf escape_ = {};
  std::exception_ptr failure_;
};

} // namespace vshvm::regex
