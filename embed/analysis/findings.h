// What the text of a script shows, whichever session is to run it. When in doubt, a part counts as dynamic.
#pragma once

#include "host/text.h"

#include <string>
#include <unordered_set>
#include <vector>

namespace vshvm::analysis {

// In the order in which they were first added.
class UniqueTexts {
public:
  void add(std::string_view text) {
    if (seen_.emplace(text).second)
      items_.emplace_back(text);
  }
  bool has(const std::string &text) const { return seen_.contains(text); }
  const std::vector<std::string> &items() const { return items_; }

private:
  std::unordered_set<std::string> seen_;
  std::vector<std::string> items_;
};

struct Findings {
  void addDynamic(std::string_view source) {
    constexpr size_t kLongest = 200;
    dynamic.add(joinAll(source.substr(0, kLongest), source.size() > kLongest ? "..." : ""));
  }

  UniqueTexts commands, functions, dynamic;
  UniqueTexts reads, writes; // As they are written.
  // Variables, whose attributes in the session can make a value run.
  UniqueTexts assigned;
  UniqueTexts declared; // Given a value by `declare` or its kin, which evaluate it for an array.
  UniqueTexts arrays;   // Those that the script may make into one.
  bool changesDirectory = false;
  std::string syntaxError;
  int depth = 0; // Of commands and scripts that others start.
};

// A word of a simple command.
struct Argument {
  std::string_view source;
  std::optional<std::string> text; // If nothing in it is expanded.
  bool maySplit = false;           // Into several words, which are not just numbers.
};
using Words = std::span<const Argument>;

// tree_walk.cpp. These need a meter.
void readScript(std::string_view script, Findings &findings);
// commands.cpp
void readCommand(Words words, Findings &findings);
// variables.cpp. Those that take `findings` are false if something may run that they could not find.
bool readAssignment(std::string_view variable, Findings &findings);
bool readVariableNames(std::string_view command, Words arguments, Findings &findings);
bool isDeclaration(std::string_view command);

} // namespace vshvm::analysis
