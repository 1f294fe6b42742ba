// Reads JSON into a flat list of nodes, and keeps its buffers from one text to the next. It is for the host's input,
// and is not metered. simdjson is not used because Debian has it only as a shared library, which would double the time
// that the program takes to start.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace vshvm {

// What is wrong with something that the host was given.
struct InvalidInput : std::runtime_error {
  using runtime_error::runtime_error;
};

struct JsonNode {
  enum class Kind : uint8_t { Null, False, True, Number, String, Array, Object };

  struct Iterator {
    const JsonNode *node;
    const JsonNode &operator*() const { return *node; }
    void operator++() { node += node->extent; }
    bool operator==(const Iterator &) const = default;
  };

  // The elements or members, which follow the node itself.
  Iterator begin() const { return {this + 1}; }
  Iterator end() const { return {this + extent}; }
  // The last member of that name. Null counts as absent.
  const JsonNode *find(std::string_view name) const;

  Kind kind = Kind::Null;
  size_t extent = 1;       // This node and all inside it.
  std::string_view key;    // Of a member.
  std::string_view text;   // Of a string, decoded.
  std::string_view source; // As it was written.
};

class JsonDocument {
public:
  // The result lasts as long as the text, and until the next call. Throws InvalidInput.
  const JsonNode &parse(std::string_view text);
  // After a failure: whether the text stopped before the value did.
  bool endedEarly() const { return cursor_ == end_; }

private:
  void parseValue(std::string_view key, int depth);
  void parseChildren(char closer, int depth);
  std::string_view parseString();
  char *parseEscape(char *out);
  void parseNumber();
  bool take(char byte);
  bool take(std::string_view word);
  char skipSpace();
  [[noreturn]] void fail(const std::string &problem) const;

  const char *start_ = nullptr, *cursor_ = nullptr, *end_ = nullptr;
  std::vector<JsonNode> nodes_;
  std::string decoded_;
  char *decodedEnd_ = nullptr;
};

} // namespace vshvm
