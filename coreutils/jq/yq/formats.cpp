#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_parser.h"
#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/yq/scalars.h"
#include "text/prefix.h"

#include <cmath>

namespace vshvm::jq {
namespace {

// In and out of JSON, yq keeps the value of a number and not its spelling. Gives an Error or null.
Value dropSpellings(Value &value) {
  checkStack();
  chargeWork(2);
  if (value.isNumber() && value.isLiteral() && !std::isfinite(value.number()))
    return raise("json: unsupported value: ", value.text());
  if (value.isNumber())
    value = standardTag(value) == "!!float" ? Value(value.number()) : withoutSpelling(value);
  for (size_t position = 0; value.isContainer() && position < value.size(); ++position)
    if (value.child(position).isNumber() || value.child(position).isContainer())
      if (Value error = dropSpellings(value.editChild(position)); error.isError())
        return error;
  return {};
}

Value asOnlyDocument(const Value &value) { return value.isError() ? value : Value::arrayOf(value); }

// For a format whose reader gives a layout only to what has comments or a style.
Value asOnlyDocument(Value value, Layouts &layouts) {
  layouts.attachAbove(value);
  return asOnlyDocument(value);
}

} // namespace

std::optional<Format> findFormat(std::string_view name) {
  constexpr std::string_view kNames[] = {" auto a ", " yaml y yml ", " json j ", " toml ",  " props p properties ",
                                         " csv c ",  " tsv t ",      " xml x ",  " ini i ", " shell s sh "};
  for (size_t index = 0; index < std::size(kNames); ++index)
    if (!contains(name, ' ') && contains(kNames[index], concat(' ', name, ' ')))
      return static_cast<Format>(index);
  return {};
}

Value decode(Format format, std::string_view text, Layouts &layouts, const FormatStyle &style) {
  takePrefix(text, "\uFEFF");
  switch (format) {
  case Format::Json: {
    Value documents = parseAllJson(text);
    const Value error = dropSpellings(documents);
    return error.isError() ? error : documents;
  }
  case Format::Toml: return asOnlyDocument(readToml(text, layouts), layouts);
  case Format::Properties: return asOnlyDocument(readProperties(text, layouts), layouts);
  case Format::Csv: return asOnlyDocument(readDelimited(text, style.csvSeparator));
  case Format::Tsv: return asOnlyDocument(readDelimited(text, '\t'));
  case Format::Xml: return asOnlyDocument(readXml(text, layouts), layouts);
  case Format::Ini: return asOnlyDocument(readIni(text));
  case Format::Shell: return raise("no support for shell input format");
  default: return readYaml(text, layouts);
  }
}

Value encode(Format format, const Value &value, const Layouts &layouts, const FormatStyle &style) {
  if (Value error = layouts.checkAllKeys(value); error.isError())
    return error;
  const String &heading = layouts[value.origin()].notes().heading;
  if (format == Format::Yaml && value.casing() == Casing::Empty && !heading.empty()) // A document of comments alone.
    return Value::fromBytes(heading);
  if (!value.isContainer() && format != Format::Shell &&
      (format == Format::Json ? style.unwrapsScalars == true : format != Format::Yaml || style.unwrapsScalars != false))
    return Value(concat(format == Format::Yaml ? heading : "", toText(value).text(), '\n'));
  switch (format) {
  case Format::Json: {
    Value plain = value;
    if (Value error = dropSpellings(plain); error.isError())
      return error;
    return Value(toJson(plain, {.pretty = style.indent > 0, .indentWidth = style.indent}) += '\n');
  }
  case Format::Toml: return toToml(value, layouts);
  case Format::Properties: return toProperties(value, layouts, style);
  case Format::Csv: return toDelimited(value, style.csvSeparator);
  case Format::Tsv: return toDelimited(value, '\t');
  case Format::Xml: return toXml(value, layouts, style.indent);
  case Format::Ini: return toIni(value);
  case Format::Shell: return toShellVariables(value, layouts);
  default: return toYaml(value, layouts, style);
  }
}

} // namespace vshvm::jq
