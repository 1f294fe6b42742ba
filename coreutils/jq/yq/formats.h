// The formats that yq reads and writes.
#pragma once

#include "coreutils/jq/yq/layout.h"

namespace vshvm::jq {

enum class Format : uint8_t { Auto, Yaml, Json, Toml, Properties, Csv, Tsv, Xml, Ini, Shell };

// By its name, its short name or a file's extension.
std::optional<Format> findFormat(std::string_view name);

struct FormatStyle {
  size_t indent = 2;
  std::optional<bool> unwrapsScalars;
  bool keepsStyles = true; // Quotes and flow collections.
  bool hasCompactSequences = false;
  char csvSeparator = ',';
  std::string_view propertySeparator = " = ";
  bool hasArrayBrackets = false;
};

// An array of the documents, or an Error.
Value decode(Format format, std::string_view text, Layouts &layouts, const FormatStyle &style = {});
// A string or an Error.
Value encode(Format format, const Value &value, const Layouts &layouts, const FormatStyle &style = {});

// Their parts. Only readYaml gives an array of documents; the others give the one.
Value readYaml(std::string_view text, Layouts &layouts);
Value readToml(std::string_view text, Layouts &layouts);
Value readXml(std::string_view text, Layouts &layouts);
Value readDelimited(std::string_view text, char separator);
Value readProperties(std::string_view text, Layouts &layouts);
Value readIni(std::string_view text);

Value toYaml(const Value &value, const Layouts &layouts, const FormatStyle &style);
Value toToml(const Value &value, const Layouts &layouts);
Value toXml(const Value &value, const Layouts &layouts, size_t indent);
Value toDelimited(const Value &value, char separator);
Value toProperties(const Value &value, const Layouts &layouts, const FormatStyle &style);
Value toIni(const Value &value);
Value toShellVariables(const Value &value, const Layouts &layouts);

} // namespace vshvm::jq
