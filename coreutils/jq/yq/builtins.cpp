// The operators of yq that jq lacks, or that mean something else there.
#include "coreutils/jq/builtins/builtins.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "coreutils/jq/yq/document.h"
#include "text/pattern.h"
#include "text/utf8.h"
#include "vm/kernel/process.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

Value fromYaml(NativeCall call) {
  if (!call.input.isString())
    return typeError(call.input, "only strings can be parsed");
  Vector<Document> documents;
  const Value error = readYaml(call.input.text(), documents);
  return error.isError() || documents.empty() ? error : documents[0].value;
}

Value readFile(NativeCall call) {
  const Result<Chunk> text = call.input.isString() ? call.host.proc.readFile(call.input.text()) : Error(EINVAL);
  return text ? Value::fromBytes(text->view())
              : raise("failed to load ", describe(call.input), ": ", text.error().message());
}

// Of two strings, the second may have wildcards.
Value matchesPattern(NativeCall call) {
  const Value &pattern = call.argument();
  if (!call.input.isString() || !pattern.isString() || !contains(pattern.text(), '*'))
    return Value(equals(call.input, pattern));
  return Value(equals(call.input, pattern) ||
               Pattern::cached(call.host.proc.cache(), pattern.text(), kPatternUtf8)->matches(call.input.text()));
}

template <void (*kAppend)(String &, std::string_view, bool)> Value changeCase(NativeCall call) {
  if (!call.input.isString())
    return typeError(call.input, "has no case");
  String changed;
  kAppend(changed, call.input.text(), true);
  return Value(changed);
}

Value toIndentedJson(NativeCall call) {
  constexpr int64_t kWidest = 16;
  const auto indent = static_cast<size_t>(
      std::clamp<int64_t>(call.argument().isNumber() ? toInteger(call.argument().number()) : 0, 0, kWidest));
  return Value(toJson(call.input, {.pretty = indent > 0, .indentWidth = indent}) += indent ? "\n" : "");
}

constexpr Native kNatives[] = {
    {"_to_json", 1, toIndentedJson},
    {"_from_yaml", 0, fromYaml},
    {"_to_yaml", 0, [](NativeCall call) { return Value(toYaml(call.input, nullptr, {})); }},
    {"_to_properties", 0, [](NativeCall call) { return toProperties(call.input); }},
    {"_to_csv", 0, [](NativeCall call) { return toDelimited(call.input, ','); }},
    {"_to_tsv", 0, [](NativeCall call) { return toDelimited(call.input, '\t'); }},
    {"_read_file", 0, readFile},
    {"_matches_pattern", 1, matchesPattern},
    {"_upper_case", 0, changeCase<appendUpperCase>},
    {"_lower_case", 0, changeCase<appendLowerCase>},
    {"_document_count", 0, [](NativeCall call) { return Value(call.host.documentCount()); }},
    {"_enter_document", 0,
     [](NativeCall call) {
       return call.host.enterDocument(call.input.isNumber() ? toInteger(call.input.number()) : 0);
     }},
    {"_document_origin", 0, [](NativeCall call) { return call.host.documentOrigin(); }},
};

// In their bodies a name means jq's builtin, if there is one.
constexpr Definition kDefinitions[] = {
    "def _equals(left; right): right as $pattern | left | _matches_pattern($pattern);",
    "def _differs(left; right): right as $pattern | left | _matches_pattern($pattern) | not;",
    R"(def _add(left; right): right as $term | left | type as $type
         | if $term == null or ($term | type) == $type or . == null then . + $term elif $type == "array" then . + [$term]
           elif _is_container or ($term | _is_container) then . + $term else tostring + ($term | tostring) end;)",
    "def _add_to(targets; $term): targets |= _add(.; $term);",
    R"(def _merge(left; right): right as $other | left
         | if $other == null then . elif . == null or type == "array" then $other else . * $other end;)",
    "def _merge_into(targets; $other): targets |= _merge(.; $other);",
    R"(def _merge_appending(left; right):
         def into($other):
           if type != ($other | type) or (_is_container | not) then $other elif type == "array" then . + $other
           else reduce ($other | keys_unsorted[]) as $key (.; .[$key] |= into($other[$key])) end;
         right as $other | left | into($other);)",
    "def _documents: range(_document_count) | _enter_document;",
    "def fileIndex: _document_origin[0];",
    "def file_index: _document_origin[0];",
    "def fi: _document_origin[0];",
    "def documentIndex: _document_origin[1];",
    "def document_index: _document_origin[1];",
    "def di: _document_origin[1];",
    "def filename: input_filename;",
    R"(def tag: if type == "number" and floor != . then "!!float" else
         {null: "!!null", boolean: "!!bool", number: "!!int", string: "!!str", array: "!!seq", object: "!!map"}[type] end;)",
    "def type: tag;",
    R"(def kind: {array: "seq", object: "map"}[type] // "scalar";)",
    "def keys: keys_unsorted;",
    R"(def length: if type == "number" or type == "boolean" then tostring end | length;)",
    R"(def strenv($name): $ENV[$name] // "";)",
    R"x(def env($name): $ENV[$name] // error("value for env variable '\($name)' not provided in env()") | _from_yaml;)x",
    R"x(def envsubst: gsub("\\$(?<bare>\\w+)|\\$\\{(?<name>\\w+)(:?-(?<default>[^}]*))?\\}"; $ENV[.bare // .name] // .default // "");)x",
    R"x(def sub($regex; $new): . as $text | [match($regex; "g")] | reverse | reduce .[] as $match ($text;
         .[:$match.offset] + ($new | gsub("\\$\\{?(?<group>\\w+)\\}?"; .group as $group
           | ([$match] + $match.captures | (.[$group | tonumber?], (.[] | select(.name == $group))).string) // ""))
         + .[$match.offset + $match.length:]);)x",
    "def with(targets; change): targets |= change;",
    "def filter(test): map(select(test));",
    "def any_c(test): any(test);",
    "def all_c(test): all(test);",
    "def unique: reduce .[] as $item ([]; if index([$item]) then . else . + [$item] end);",
    "def unique_by(key): to_entries | unique_by(.value | key) | sort_by(.key) | map(.value);",
    "def group_by(key): to_entries | group_by(.value | key) | sort_by(.[0].key) | map(map(.value));",
    R"(def sort_keys(targets): targets |= if type == "object" then to_entries | sort_by(.key) | from_entries end;)",
    R"(def pick($keys): . as $all | if type == "array" then [.[$keys[]]]
         else reduce ($keys[] | select(in($all))) as $key ({}; .[$key] = $all[$key]) end;)",
    "def omit($keys): del(.[$keys[]]);",
    "def explode(targets): .;",
    "def splitDoc: .;",
    "def split_doc: .;",
    "def upcase: _upper_case;",
    "def downcase: _lower_case;",
    "def to_string: tostring;",
    "def to_number: tonumber;",
    "def to_json: to_json(2);",
    "def to_json($indent): _to_json($indent);",
    "def from_json: fromjson;",
    "def to_yaml: _to_yaml;",
    "def from_yaml: _from_yaml;",
    "def to_props: _to_properties;",
    R"(def to_csv: _to_csv | rtrimstr("\n");)",
    R"(def to_tsv: _to_tsv | rtrimstr("\n");)",
    R"(def format($name): if $name == "yaml" then _to_yaml elif $name == "props" then _to_properties
         elif $name == "csv" then to_csv elif $name == "tsv" then to_tsv
         else format($name) end;)",
    "def load(path): path | _read_file | _from_yaml;",
    "def load_str(path): path | _read_file;",
}; // namespace

} // namespace

std::span<const Native> yqNatives() { return kNatives; }
std::span<const Definition> yqDefinitions() { return kDefinitions; }

} // namespace vshvm::jq
