// Mike Farah's command line, on the jq engine.
#include "coreutils/common/arguments.h"
#include "coreutils/common/inputs.h"
#include "coreutils/jq/compiler.h"
#include "coreutils/jq/json_parser.h"
#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/machine.h"
#include "coreutils/jq/yq/document.h"

#include <algorithm>

namespace vshvm {
namespace jq {
namespace {

enum class Format : uint8_t { Auto, Yaml, Json, Toml, Properties, Csv, Tsv };

struct YqOptions {
  Format input = Format::Auto, output = Format::Auto;
  size_t indent = 2;
  std::optional<bool> unwrapsScalars;
  bool inPlace = false, nullInput = false, exitStatus = false, prettyPrint = false, noSeparators = false,
       nulSeparated = false;
  std::optional<std::string_view> expression, expressionFile;
};

template <class... Parts> [[noreturn]] void die(Process &proc, const Parts &...parts) {
  proc.printError("Error: ", parts..., '\n');
  proc.exit(1);
}

// Go's options allow -o=json.
std::string_view withoutEquals(std::string_view text) { return text.substr(text.starts_with('=')); }

template <Format YqOptions::*kMember> void setFormat(Process &proc, YqOptions &options, std::string_view name) {
  using enum Format;
  name = withoutEquals(name);
  options.*kMember = choose<Format>(proc, kMember == &YqOptions::input ? "--input-format" : "--output-format", name,
                                    {{"auto", Auto},
                                     {"yaml", Yaml},
                                     {"yml", Yaml},
                                     {"json", Json},
                                     {"toml", Toml},
                                     {"props", Properties},
                                     {"csv", Csv},
                                     {"tsv", Tsv},
                                     {"t", Tsv}});
  if (options.input > Toml)
    die(proc, "the input formats are yaml, json and toml, not '", name, '\'');
}

void setIndent(Process &proc, YqOptions &options, std::string_view text) {
  constexpr int64_t kWidest = 16;
  const int64_t indent = parseInteger(withoutEquals(text)).value_or(-1);
  if (indent < 0 || indent > kWidest)
    die(proc, "the indent must be from 0 to ", kWidest, ", not '", text, '\'');
  options.indent = indent;
}

void setUnwrapping(Process & /*proc*/, YqOptions &options, std::string_view text) {
  options.unwrapsScalars = text != "false";
}

constexpr Option kOptions[] = {
    handler<setFormat<&YqOptions::input>>('p', "input-format", "FORMAT",
                                          "yaml, json or toml; by default, as the name ends"),
    handler<setFormat<&YqOptions::output>>('o', "output-format", "FORMAT", "one of those, or props, csv or tsv"),
    flag<&YqOptions::output, Format::Json>('j', "tojson", "the same as -o json"),
    flag<&YqOptions::inPlace>('i', "inplace", "write the result to the first FILE"),
    flag<&YqOptions::nullInput>('n', "null-input", "read nothing"),
    handler<setIndent>('I', "indent", "N", "indent by N spaces; 0 puts JSON on one line"),
    flag<&YqOptions::unwrapsScalars>('r', "", "write strings without quotes, as is usual for YAML"),
    handler<setUnwrapping>(0, "unwrapScalar", "[BOOLEAN]", ""),
    flag<&YqOptions::prettyPrint>('P', "prettyPrint", "write YAML in block style"),
    flag<&YqOptions::noSeparators>('N', "no-doc", "write no --- between documents"),
    flag<&YqOptions::nulSeparated>('0', "nul-output", "end each result with NUL"),
    flag<&YqOptions::exitStatus>('e', "exit-status", "fail unless some result is neither false nor null"),
    value<&YqOptions::expression>(0, "expression", "TEXT", "the expression"),
    value<&YqOptions::expressionFile>(0, "from-file", "FILE", "read the expression from FILE"),
    noEffect('M', "no-colors", "", "use no colours"),
    noEffect('C', "colors", "", "use colours"),
};

Format formatOfName(std::string_view path) {
  return path.ends_with(".json") ? Format::Json : path.ends_with(".toml") ? Format::Toml : Format::Yaml;
}

class Documents final : public Host {
public:
  using Host::Host;

  void read(std::string_view path, Format format) {
    Result<Reader> input = proc.openInput(path);
    const Chunk text = input ? input->readAll() : Chunk();
    if (const Error error = input ? input->error() : input.error()) {
      const std::string_view reason = error.message();
      die(proc, "open ", path, ": ", toLower(reason[0]), reason.substr(1));
    }
    const Value parsed = format == Format::Json
                             ? parseAllJson(text.view())
                             : (format == Format::Toml ? readToml : readYaml)(text.view(), documents_);
    if (parsed.isError())
      die(proc, "bad file '", path, "': ", parsed[0].text());
    for (size_t index = 0; parsed.isArray() && index < parsed.size(); ++index)
      documents_.push_back({parsed[index]});
    for (size_t number = 0; origins_.size() < documents_.size(); ++number)
      origins_.push_back(Value::arrayOf(fileCount_, number, Value::fromBytes(path)));
    ++fileCount_;
  }

  bool nextInput(Value & /*input*/) override { return false; }
  Value inputFileName() const override { return origins_.empty() ? Value() : origins_[current_][2]; }
  size_t inputLineNumber() const override { return 0; }
  size_t documentCount() const override { return documents_.size(); }
  Value enterDocument(size_t number) override {
    return number < documents_.size() ? documents_[current_ = number].value : Value();
  }
  Value documentOrigin() const override { return origins_.empty() ? Value() : origins_[current_]; }
  const Document *current() const { return documents_.empty() ? nullptr : &documents_[current_]; }

private:
  Vector<Document> documents_;
  Vector<Value> origins_; // [the file's number, the document's number in it, the file's name]
  size_t current_ = 0, fileCount_ = 0;
};

// A string or an Error.
Value encode(const Value &value, const Document *origin, const YqOptions &options) {
  switch (options.output) {
  case Format::Toml: return toToml(value);
  case Format::Properties: return toProperties(value);
  case Format::Csv:
  case Format::Tsv: return toDelimited(value, options.output == Format::Csv ? ',' : '\t');
  case Format::Json:
    if (!value.isString() || options.unwrapsScalars != true)
      return Value(toJson(value, {.pretty = options.indent > 0, .indentWidth = options.indent}) += '\n');
    [[fallthrough]];
  default:
    return Value(toYaml(value, origin,
                        {std::max<size_t>(options.indent, 2), options.unwrapsScalars != false, !options.prettyPrint}));
  }
}

String readExpression(Process &proc, const YqOptions &options, Args &operands) {
  if (options.expressionFile)
    return String(openInputOrDie(proc, *options.expressionFile).readAll().view());
  const Result<Stat> first = operands.empty() ? Error(ENOENT) : proc.files().stat(operands[0]);
  if (options.expression || operands.empty() || operands[0] == "-" || (first && !first->isDirectory()))
    return String(options.expression.value_or("."));
  return String(std::exchange(operands, operands.subspan(1))[0]);
}

int runYq(Process &proc, YqOptions &options, Args operands) {
  Documents documents(proc);
  const std::string_view verb = operands.empty() ? "" : operands[0];
  documents.dialect = verb == "ea" || verb == "eval-all" ? Dialect::YqAll : Dialect::Yq;
  operands = operands.subspan(documents.dialect == Dialect::YqAll || verb == "e" || verb == "eval");
  String errors;
  const Ref<Program> program = compile(documents, readExpression(proc, options, operands), errors);
  if (!program)
    die(proc,
        "bad expression: ", std::string_view(errors).substr(0, errors.rfind("\njq: ")).substr(std::size("jq: error:")));
  if (options.inPlace && (operands.empty() || operands[0] == "-"))
    die(proc, "write in place flag only applicable when giving an expression and at least one file");
  const Format named = formatOfName(operands.empty() ? "" : operands[0]);
  if (options.output == Format::Auto)
    options.output = options.input == Format::Auto && !options.prettyPrint ? named : Format::Yaml;
  for (const std::string_view path : options.nullInput ? Args() : orStandardInput(operands))
    documents.read(path, options.input == Format::Auto ? named : options.input);

  Machine machine(*program, documents);
  String edited;
  std::optional<const Document *> previous;
  bool hasMatched = false;
  const auto write = [&](const Value &result) {
    Value text = encode(result, documents.current(), options);
    if (text.isError())
      return text;
    const bool separates =
        std::exchange(previous, documents.current()).value_or(documents.current()) != documents.current() &&
        options.output == Format::Yaml && !options.noSeparators && !text.text().starts_with("---\n");
    String output = concat(separates ? "---\n" : "", text.text());
    if (options.nulSeparated && !output.empty())
      output.back() = '\0';
    options.inPlace ? append(edited, output) : proc.out().write(output);
    hasMatched |= result.isTrue();
    return Value();
  };
  for (size_t number = 0; number == 0 || (documents.dialect == Dialect::Yq && number < documents.documentCount());
       ++number)
    if (const Value error = machine.run(documents.enterDocument(number), write); error.isError())
      die(proc, toText(error[0]).text());
  if (options.exitStatus && !hasMatched)
    die(proc, "no matches found");
  if (options.inPlace) {
    Writer file = openOutputOrDie(proc, operands[0]);
    file.write(edited);
    file.flush();
  }
  return 0;
}

} // namespace
} // namespace jq

extern constexpr Command yqCommand =
    makeCommand<jq::runYq>({.name = "yq",
                            .usage = "[eval | eval-all] [OPTION]... [EXPRESSION] [FILE]...",
                            .summary = "Query and edit YAML, JSON and TOML. Comments and styles in YAML are kept.",
                            .options = jq::kOptions,
                            .version = "(as https://github.com/mikefarah/yq/) version v4.45.1"});

} // namespace vshvm
