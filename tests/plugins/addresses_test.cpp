// Only the classification: nothing is connected to.
#include "plugins/curl/addresses.cpp" // NOLINT(bugprone-suspicious-include): a plugin exports nothing to link with.

#include <gtest/gtest.h>

namespace vshvm::network {
namespace {

TEST(Addresses, OnlyThoseOfTheInternetArePublic) {
  for (const char *address : {"0.0.0.0",
                              "10.1.2.3",
                              "100.127.0.1",
                              "127.0.0.2",
                              "169.254.0.1",
                              "172.31.255.255",
                              "192.168.0.1",
                              "224.0.0.1",
                              "255.255.255.255",
                              "::",
                              "::1",
                              "fe80::1",
                              "fe80::1%lo",
                              "fd00::1",
                              "ff02::1",
                              "::ffff:10.0.0.1",
                              "64:ff9b::7f00:1",
                              "2002:a00:1::",
                              "",
                              "name"})
    EXPECT_FALSE(isPublicAddress(address)) << address;
  for (const char *address :
       {"9.255.255.255", "100.128.0.0", "172.32.0.0", "223.0.0.1", "2a00::1", "[2600::1]", "::ffff:11.0.0.1"})
    EXPECT_TRUE(isPublicAddress(address)) << address;
}

} // namespace
} // namespace vshvm::network
