// The operators of yq that jq lacks, or that mean something else there.
#include "coreutils/jq/builtins/builtins.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "coreutils/jq/yq/documents.h"
#include "coreutils/jq/yq/scalars.h"
#include "text/pattern/pattern.h"
#include "text/utf8.h"
#include "vm/kernel/process.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

// For a native that needs the documents, which a jq program that names it does not have.
template <Value (*kNative)(NativeCall, Documents &)> Value inYq(NativeCall call) {
  return call.host.documents ? kNative(call, *call.host.documents) : raise("only yq has documents");
}

// A script can call these natives with anything.
String textOf(const Value &value) { return String(toText(value).text()); }
Value pathOf(const Value &value) { return value.isArray() ? value : Value::array(); }
size_t countOf(const Value &value, size_t most) {
  return std::clamp<int64_t>(value.isNumber() ? toInteger(value.number()) : 0, 0, static_cast<int64_t>(most));
}
Format formatOf(const Value &name) { return findFormat(textOf(name)).value_or(Format::Yaml); }

Value decodeText(NativeCall call, Documents &documents) {
  const Value all = decode(formatOf(call.argument()), textOf(call.input), documents.layouts);
  return all.isError() ? all : all.size() > 1 ? all : all.size() ? all[0] : Value();
}

Value encodeValue(NativeCall call, Documents &documents) {
  constexpr size_t kWidest = 16;
  return encode(formatOf(call.argument(0)), call.input, documents.layouts,
                {.indent = countOf(call.argument(1), kWidest)});
}

Value enterDocument(NativeCall call, Documents &documents) {
  return documents.all[documents.current = countOf(call.input, documents.all.size() - 1)].value;
}

Value documentPlace(NativeCall /*call*/, Documents &documents) {
  const Documents::Document &document = documents.all[documents.current];
  return Value::arrayOf(document.fileIndex, document.index, documents.all.size());
}

Value splitDocuments(NativeCall call, Documents &documents) {
  documents.splitsDocuments = true;
  return call.input.take();
}

Value markHomeless(NativeCall call, Documents &documents) {
  documents.isResultHomeless = true;
  return call.input.take();
}

// Gives null or an Error.
Value checkKeys(NativeCall call, Documents &documents) { return documents.layouts.checkKeys(call.input); }

Value sortKeys(NativeCall call, Documents &documents) {
  return call.input.isObject() ? documents.layouts.sortKeys(call.input) : call.input.take();
}

Value nameOfKey(NativeCall call, Documents &documents) {
  return documents.layouts.nameOfKey(call.input, call.argument());
}

Value getLayout(NativeCall call, Documents &documents) {
  return documents.layouts.attribute(call.input, pathOf(call.argument(0)), textOf(call.argument(1)));
}

Value setLayout(NativeCall call, Documents &documents) {
  return documents.layouts.setAttribute(call.input.take(), pathOf(call.argument(0)), textOf(call.argument(1)),
                                        textOf(call.argument(2)));
}

Value renameKeys(NativeCall call, Documents &documents) {
  if (!call.argument(1).isObject())
    return call.input.take();
  return documents.layouts.renameKeys(call.input.take(), pathOf(call.argument(0)), call.argument(1));
}

Value mergeValues(NativeCall call, Documents &documents) {
  const Value &other = call.argument(0);
  if (other.isNull() || call.input.isNull())
    return other.isNull() ? call.input : other;
  if (!other.isContainer() || other.kind() != call.input.kind())
    return calculate(Operator::Multiply, call.input, other);
  return documents.layouts.merge(call.input.take(), other, textOf(call.argument(1)));
}

// Gives a collection that was made from another the layout of that one.
Value inheritLayout(NativeCall call, Documents &documents) {
  if (call.input.isContainer())
    call.input.setOrigin(documents.layouts.bodyOf(call.argument(), 0));
  return call.input.take();
}

Value addValues(NativeCall call, Documents &documents) {
  const Value &other = call.argument();
  if (call.input.isContainer() && other.kind() == call.input.kind())
    return documents.layouts.join(call.input.take(), other);
  if (call.input.isNumber())
    return calculate(Operator::Add, call.input, other);
  return apply(Operator::Add, call.input.take(), other);
}

template <Operator kOperation> Value calculateWith(NativeCall call) {
  return calculate(kOperation, call.input, call.argument());
}

Value listKeys(NativeCall call, Documents &documents) {
  return call.input.isContainer() ? documents.layouts.keys(call.input) : typeError(call.input, "has no keys");
}

Value fromPairs(NativeCall call, Documents &documents) {
  return call.input.isArray() ? documents.layouts.fromPairs(call.input, call.argument()) : cannotIterate(call.input);
}

Value isAlias(NativeCall call, Documents &documents) {
  return Value(!documents.layouts.root(call.input).alias().empty());
}

// Of a collection: the keys of the children that are written in it, and not at some anchor.
Value listOwnKeys(NativeCall call, Documents &documents) {
  const Placed node = documents.layouts.root(call.input);
  Value keys = Value::array();
  for (size_t position = 0; call.input.isContainer() && node.alias().empty() && position < call.input.size();
       ++position) {
    chargeWork(4);
    if (call.input.isArray())
      keys.push(Value(position));
    else if (!documents.layouts.child(node, position).place.isMerged)
      keys.push(call.input.members()[position].key);
  }
  return keys;
}

Value followAliases(NativeCall call, Documents &documents) { return documents.layouts.followAliases(call.input); }

Value readNumber(NativeCall call) {
  const Value number = call.input.isString() ? resolveScalar(call.input.text()) : call.input;
  return number.isNumber() ? number : typeError(call.input, "cannot be parsed as a number");
}

Value readFile(NativeCall call) {
  const Result<Chunk> text = call.input.isString() ? call.host.proc.readFile(call.input.text()) : Error(EINVAL);
  return text ? Value::fromBytes(text->view())
              : raise("failed to load ", describe(call.input), ": ", text.error().message());
}

// Two scalars are compared by their text, in which the second may have wildcards.
Value matchesPattern(NativeCall call) {
  const Value &pattern = call.argument();
  if (call.input.isContainer() || call.input.isNull() || pattern.isContainer() || pattern.isNull())
    return Value(equals(call.input, pattern));
  const Value text = toText(call.input), wanted = toText(pattern);
  if (text.hasSameText(wanted) || !contains(wanted.text(), '*'))
    return Value(text.hasSameText(wanted));
  return Value(Pattern::cached(call.host.proc.cache(), wanted.text(), kPatternUtf8)->matches(text.text()));
}

template <void (*kAppend)(String &, std::string_view, bool)> Value changeCase(NativeCall call) {
  if (!call.input.isString())
    return typeError(call.input, "has no case");
  String changed;
  kAppend(changed, call.input.text(), true);
  return Value(changed);
}

constexpr Native kNatives[] = {
    {"_decode", 1, inYq<decodeText>},
    {"_encode", 2, inYq<encodeValue>},
    {"_enter_document", 0, inYq<enterDocument>},
    {"_document_place", 0, inYq<documentPlace>},
    {"_split_documents", 0, inYq<splitDocuments>},
    {"_homeless", 0, inYq<markHomeless>},
    {"_check_keys", 0, inYq<checkKeys>},
    {"_sort_keys", 0, inYq<sortKeys>},
    {"_name_of_key", 1, inYq<nameOfKey>},
    {"_get_layout", 2, inYq<getLayout>},
    {"_set_layout", 3, inYq<setLayout>},
    {"_rename_keys", 2, inYq<renameKeys>},
    {"_merge_with", 2, inYq<mergeValues>},
    {"_laid_out_as", 1, inYq<inheritLayout>},
    {"_plus_exactly", 1, inYq<addValues>},
    {"_minus_exactly", 1, calculateWith<Operator::Subtract>},
    {"_modulo_exactly", 1, calculateWith<Operator::Modulo>},
    {"_typed_keys", 0, inYq<listKeys>},
    {"_from_pairs", 1, inYq<fromPairs>},
    {"_is_alias", 0, inYq<isAlias>},
    {"_own_keys", 0, inYq<listOwnKeys>},
    {"_follow_aliases", 0, inYq<followAliases>},
    {"_standard_tag", 0, [](NativeCall call) { return Value(standardTag(call.input)); }},
    {"_read_number", 0, readNumber},
    {"_read_file", 0, readFile},
    {"_matches_pattern", 1, matchesPattern},
    {"_upper_case", 0, changeCase<appendUpperCase>},
    {"_lower_case", 0, changeCase<appendLowerCase>},
};

// In their bodies a name means jq's builtin, if there is one.
constexpr Definition kDefinitions[] = {
    "def _equals(left; right): right as $pattern | left | _matches_pattern($pattern);",
    "def _differs(left; right): right as $pattern | left | _matches_pattern($pattern) | not;",
    R"(def _add(left; right): right as $term | left | type as $type
         | if $term == null or ($term | type) == $type or . == null then _plus_exactly($term)
           elif $type == "array" then _plus_exactly([$term])
           elif _is_container or ($term | _is_container) then . + $term else tostring + ($term | tostring) end;)",
    "def _add_to(targets; $term): targets |= _add(.; $term);",
    // What tells values apart: 3.10 is not 3.1.
    R"(def _spelt: if type == "number" then [type, tostring] end;)",
    R"(def _subtract(left; right): right as $term | left | if type != "array" or ($term | type) != "array" then _minus_exactly($term)
         else . as $all | ($term | map(_spelt)) as $gone | map(select([_spelt] - $gone != [])) | _laid_out_as($all) end;)",
    "def _subtract_from(targets; $term): targets |= _subtract(.; $term);",
    "def _modulo(left; right): right as $divisor | left | _modulo_exactly($divisor);",
    "def _merge(left; right; $flags): right as $other | left | _merge_with($other; $flags);",
    "def _merge_into(targets; $other; $flags): targets |= _merge_with($other; $flags);",
    "def _or_false(test): [test] | if . == [] then false else .[] end;",
    R"x(def _field(name): if type == "array" then
         error("cannot index array with '\(name)' (strconv.ParseInt: parsing \"\(name)\": invalid syntax)") else .[name]? end;)x",
    R"(def _numbered($number): if type == "object" or (. == null and ($number | type) == "string") then .[_name_of_key($number)]
         else .[$number]? end;)",
    R"(def _having($name): select(type == "array" or (type == "object" and has($name)));)",
    // For what looks at all the members of a mapping.
    "def _whole: _check_keys as $checked | .;",
    R"(def _text: if _is_container then _encode("yaml"; 2) | rtrimstr("\n") else tostring end;)",
    R"(def _interpolated(part): first(part | _text) // "";)",
    "def _indexed(target; key): key as $key | target | if $key | _is_container then .[$key]? else _numbered($key) end;",
    "def _matching($pattern): .[(objects | keys_unsorted[] | select(_matches_pattern($pattern))) // $pattern]?;",

    // Where a value is: see translation.cpp.
    "def _here: [., []];",
    R"(def _steps($at; move): (try [path(move)] catch null) as $paths
         | if $paths then $paths[] | [., [$at[0], $at[1] + .]] else move | [null, _here] end;)",
    "def _step_up($at): select($at[1] != []) | [null, [$at[0], $at[1][:-1]]];",
    "def _enter($step; $at): if $step then getpath($step) else $at[0] | getpath($at[1]) end;",
    "def _key($at): $at[1][-1:][];",
    "def _path($at): $at[1];",
    "def _parent($at): _enter(null; _step_up($at)[1]);",
    R"(def _attribute($at; $name): if $name != "tag" and $name != "type" then $at[0] | _get_layout($at[1]; $name)
         elif _is_alias then "" else (select(. == ($at[0] | getpath($at[1])?)) | $at[0] | _get_layout($at[1]; "tag") | select(. != ""))
           // _standard_tag end;)",
    R"(def _set_attribute(targets; $name; $text): reduce path(targets) as $path (.;
         if getpath($path) == null then setpath($path; getpath($path)) end | _set_layout($path; $name; $text));)",
    R"(def _update_attribute(targets; $name; text):
         reduce path(targets) as $path (.; _set_layout($path; $name; getpath($path) | text));)",
    "def _set_keys(targets; $name): _update_keys(targets; $name);",
    R"(def _update_keys(targets; change):
         reduce ([path(targets) | select(.[-1] | strings)] | group_by(.[:-1]) | reverse[]) as $paths (.;
           _rename_keys($paths[0][:-1]; reduce $paths[][-1] as $key ({}; .[$key] = ($key | change))));)",
    R"(def explode(targets): _set_attribute(targets | ..; "explode"; "");)",

    "def _documents: range(_document_place[2]) | _enter_document;",
    "def _last(values): [values][-1];",
    "def fileIndex: _document_place[0];",
    "def file_index: _document_place[0];",
    "def fi: _document_place[0];",
    "def documentIndex: _document_place[1];",
    "def document_index: _document_place[1];",
    "def di: _document_place[1];",
    "def filename: input_filename;",
    R"(def kind: if _is_alias then "alias" else {array: "seq", object: "map"}[type] // "scalar" end;)",
    "def recurse: def visit: ., (.[_whole | _own_keys[]] | visit); visit;",
    R"(def has($key): if type == "object" then has($key | tostring)
         else type == "array" and ($key | type) == "number" and has($key) end;)",
    "def keys: _whole | _typed_keys;",
    R"(def _entries: _whole | [_typed_keys, [.[]]] as [$keys, $values]
         | [range(length) | {key: $keys[.], value: $values[.]}];)",
    R"(def _from_entries($model): map([first(.key, .Key, .name, .Name | values) // .key, if has("value") then .value else .Value end])
         | _from_pairs($model);)",
    "def to_entries: values | _entries;",
    "def _from_alternating: [.[]] | [range(0; length; 2) as $at | .[$at:$at + 2]] | _from_pairs(null);",
    "def from_entries: _from_entries(null);",
    R"(def length: if type == "number" or type == "boolean" then tostring else _whole end | length;)",
    R"(def strenv($name): $ENV[$name] // "";)",
    R"x(def env($name): $ENV[$name] // error("value for env variable '\($name)' not provided in env()") | _decode("yaml");)x",
    R"x(def envsubst: gsub("\\$(?<bare>\\w+)|\\$\\{(?<name>\\w+)(:?-(?<default>[^}]*))?\\}"; $ENV[.bare // .name] // .default // "");)x",
    R"x(def sub($regex; $new): . as $text | split($regex; null) as $gaps | [match($regex; "g")] as $matches
         | [$gaps[0], (range($matches | length) as $index | $matches[$index] as $match
             | ($new | gsub("\\$\\{?(?<group>\\w+)\\}?"; .group as $group
                 | ([$match] + $match.captures | (.[$group | tonumber?], (.[] | select(.name == $group))).string) // "")),
               $gaps[$index + 1])] | if length == 1 then $text else add end;)x",
    "def filter(test): . as $all | map(select(test)) | _laid_out_as($all);",
    "def any_c(test): any(test);",
    "def all_c(test): all(test);",
    R"(def unique: . as $all
         | to_entries | unique_by(.value | _spelt) | sort_by(.key) | map(.value) | _laid_out_as($all);)",
    "def sort: . as $all | sort | _laid_out_as($all);",
    "def reverse: . as $all | reverse | _laid_out_as($all);",
    "def with_entries(change): . as $all | [_entries[] | change] | _from_entries($all);",
    "def unique_by(key): to_entries | unique_by(.value | key | _spelt) | sort_by(.key) | map(.value);",
    "def group_by(key): to_entries | group_by(.value | key | _spelt) | sort_by(.[0].key) | map(map(.value));",
    "def sort_keys(targets): targets |= _sort_keys;",
    R"(def pick($keys): . as $all | if type == "array" then [.[$keys[]]]
         else reduce ($keys[] | tostring | select(in($all))) as $key ({}; .[$key] = $all[$key]) end | _laid_out_as($all);)",
    "def omit($keys): _laid_out_as(.) | del(_numbered($keys[]));",
    "def splitDoc: _split_documents;",
    "def split_doc: _split_documents;",
    "def array_to_map: with_entries(.key |= tostring);",
    "def upcase: _upper_case;",
    "def downcase: _lower_case;",
    "def tostring: _text;",
    "def to_string: _text;",
    "def tonumber: _read_number;",
    "def to_number: _read_number;",
    "def now: now | todate;",
    R"(def to_json: _encode("json"; 2);)",
    R"(def tojson: _encode("json"; 2);)",
    R"(def to_json($indent): _encode("json"; $indent) | if $indent == 0 then rtrimstr("\n") end;)",
    R"(def from_json: _decode("yaml");)",
    R"(def to_yaml: _encode("yaml"; 2);)",
    R"(def to_yaml($indent): _encode("yaml"; $indent);)",
    R"(def from_yaml: _decode("yaml");)",
    R"(def to_props: _encode("props"; 2);)",
    R"(def from_props: _decode("props");)",
    R"(def to_xml: _encode("xml"; 2);)",
    R"(def from_xml: _decode("xml");)",
    R"(def to_csv: _encode("csv"; 2) | rtrimstr("\n");)",
    R"(def from_csv: _decode("csv");)",
    R"(def to_tsv: _encode("tsv"; 2) | rtrimstr("\n");)",
    R"(def from_tsv: _decode("tsv");)",
    R"(def format($name): if $name == "yaml" or $name == "props" or $name == "xml" then _encode($name; 0)
         elif $name == "json" then to_json(0) elif $name == "csv" then to_csv elif $name == "tsv" then to_tsv
         elif $name | test("^(yaml|json|props|xml|csv|tsv)d$") then _decode($name[:-1]) else format($name) end;)",
    R"(def load(path): path | _read_file | _decode("yaml");)",
    R"(def load_props(path): path | _read_file | _decode("props");)",
    R"(def load_xml(path): path | _read_file | _decode("xml");)",
    "def load_str(path): path | _read_file;",
}; // namespace

} // namespace

std::span<const Native> yqNatives() { return kNatives; }
std::span<const Definition> yqDefinitions() { return kDefinitions; }

} // namespace vshvm::jq
