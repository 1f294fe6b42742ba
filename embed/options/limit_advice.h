// What a message about a spent limit tells the user to do.
#pragma once

#include <string>

namespace vshvm {

// For a program that has an option of its own for the time limit. It is called before any sandbox is made.
void nameTimeOption(const char *option);
std::string adviceOnLimit(const std::string &name);

} // namespace vshvm
