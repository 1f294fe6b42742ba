#include "vm/kernel/internal_error.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <stdexcept>

namespace vshvm {
namespace {

constexpr const char *kVariable = "VSHVM_ABORT_ON_INTERNAL_ERROR";

template <class Thrown> Limit limitFor(const Thrown &thrown, std::string &report) {
  try {
    throw thrown;
  } catch (...) {
    return limitBehindException(report);
  }
}

TEST(InternalError, RefusedMemoryIsTheMemoryLimit) {
  std::string report;
  EXPECT_EQ(limitFor(std::bad_alloc(), report), Limit::Memory);
}

// In a child, so that the variable stays as it is for the other tests.
TEST(InternalErrorDeathTest, AnythingElseIsABug) {
  const auto classify = [] {
    unsetenv(kVariable);
    std::string report;
    const bool isNamed = limitFor(std::out_of_range("substr"), report) == Limit::InternalError && report == "substr";
    std::_Exit(isNamed && limitFor(7, report) == Limit::InternalError ? 0 : 1);
  };
  EXPECT_EXIT(classify(), testing::ExitedWithCode(0), "");
}

TEST(InternalErrorDeathTest, TheVariableMakesItAbort) {
  const auto classify = [] {
    setenv(kVariable, "1", 1);
    std::string report;
    limitFor(std::logic_error("broken"), report);
  };
  EXPECT_DEATH(classify(), "internal error: broken");
}

} // namespace
} // namespace vshvm
