// The formats that yq reads and writes.
#pragma once

#include "coreutils/jq/operators.h"

namespace vshvm::jq {

// How one node of a YAML document was written. What an expression leaves alone is written that way again.
struct Layout {
  static constexpr uint32_t kNone = UINT32_MAX;
  enum class Style : uint8_t { Plain, SingleQuoted, DoubleQuoted, Block, Flow };

  Value value;
  Style style = Style::Plain;
  String spelling; // Of a plain scalar.
  String tag, anchor, alias;
  String commentsAbove, commentAfter;
  Vector<uint32_t> children; // The layout of each item or member. kNone for a member that was merged in.
  Vector<uint32_t> merged;   // The aliases of its `<<` key.
  Vector<String> keySpellings;
};

struct Document {
  Value value;
  Vector<Layout> layouts; // The first is the root's. Empty unless it came from YAML.
  String heading, ending; // The comments around it.
};

// These give an Error, or null.
Value readYaml(std::string_view text, Vector<Document> &documents);
Value readToml(std::string_view text, Vector<Document> &documents);

// What a plain scalar means in YAML 1.2.
Value resolveScalar(std::string_view text);

struct YamlStyle {
  size_t indent = 2;
  bool unwrapsScalars = true;
  bool keepsStyles = true; // Quotes and flow collections.
};

// `origin` is the document that the value was made from, if any.
String toYaml(const Value &value, const Document *origin, const YamlStyle &style);
// These give a string or an Error.
Value toToml(const Value &value);
Value toProperties(const Value &value);
Value toDelimited(const Value &value, char separator);

} // namespace vshvm::jq
