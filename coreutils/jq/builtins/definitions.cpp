// The builtins that take filters or give many outputs. In these, `break` is a cut that no `try` can see.
#include "coreutils/jq/builtins/builtins.h"

namespace vshvm::jq {

std::span<const Definition> jqDefinitions() {
  static constexpr Definition kDefinitions[] = {
      // Selecting by type.
      "def values: select(null != .);",
      "def nulls: select(null == .);",
      R"(def booleans: select("boolean" == type);)",
      R"(def numbers: select("number" == type);)",
      R"(def strings: select("string" == type);)",
      R"(def arrays: select("array" == type);)",
      R"(def objects: select("object" == type);)",
      "def iterables: select(_is_container);",
      "def scalars: select(_is_container | not);",
      "def normals: select(isnormal);",
      "def finites: select(isfinite);",

      // Streams of outputs.
      "def error(message): message | error;",
      "def range($upto): range(0; $upto; 1);",
      "def range($from; $upto): range($from; $upto; 1);",
      "def isempty(source): first((source | false), true);",
      "def last(source): reduce source as $item ([]; [$item]) | .[];",
      R"(def limit($count; source):
           if $count < 0 then "limit doesn't support negative count" | error
           else select($count != 0) | label $full
             | foreach source as $item (0; . + 1; if . < $count then $item else $item, break $full end) end;)",
      R"(def skip($count; source):
           if $count < 0 then "skip doesn't support negative count" | error
           else foreach source as $item (0; . + 1; select(. > $count) | $item) end;)",
      R"(def nth($position; source):
           if $position < 0 then "nth doesn't support negative indices" | error
           else first(skip($position; source)) end;)",
      "def any(source; test): first((source | select(test) | true), false);",
      "def all(source; test): first((source | select(test | not) | false), true);",
      "def add(source): reduce source as $term (null; . + $term);",
      "def until(done; step): def loop: if done then . else step | loop end; loop;",
      "def while(test; step): def loop: select(test) | ., (step | loop); loop;",
      "def repeat(source): range(0; infinite; 1) as $round | source;",
      "def recurse: def visit: ., (.[]? | visit); visit;",
      "def recurse(children): def visit: ., (children | visit); visit;",
      "def recurse(children; test): recurse(children | select(test));",
      "def inputs: label $done | repeat(_next_input | if length == 0 then break $done else .[0] end);",
      "def debug(message): first((message | debug | empty), .);",

      // Arrays and objects.
      "def first: .[0];",
      "def last: .[-1];",
      "def nth($position): .[$position];",
      "def any: any(.[]; .);",
      "def all: all(.[]; .);",
      "def any(test): any(.[]; test);",
      "def all(test): all(.[]; test);",
      "def in(container): . as $key | container | has($key);",
      "def inside(whole): . as $part | whole | contains($part);",
      "def index($part): indices($part)[0];",
      "def rindex($part): indices($part)[-1];",
      "def sort_by(key): _sort_by(map(_sort_key(key)));",
      "def group_by(key): _group_by(map(_sort_key(key)));",
      "def unique_by(key): _unique_by(map(_sort_key(key)));",
      "def min_by(key): _min_by(map(_sort_key(key)));",
      "def max_by(key): _max_by(map(_sort_key(key)));",
      "def map_values(change): .[] |= change;",
      "def with_entries(change): [to_entries[] | change] | from_entries;",
      "def transpose: . as $rows | [range([.[] | length] | max // 0) as $column | [$rows[][$column]]];",
      R"(def combinations:
           . as $sets | length as $size
           | def extend: if length == $size then . else . + ($sets[length][] | [.]) | extend end; [] | extend;)",
      "def combinations($size): [range($size) as $copy | .] | combinations;",
      R"(def walk(change):
           def visit:
             if _is_container | not then . elif type == "array" then map(visit)
             else . as $object | reduce keys_unsorted[] as $key ({}; [first($object[$key] | visit)] as $new
               | if $new == [] then . else .[$key] = $new[0] end) end
             | change;
           visit;)",

      // Paths.
      "def paths: path(.[]? | ..);",
      "def paths(test): path(.[]? | .. | select(test));",
      "def del(targets): delpaths([path(targets)]);",
      R"(def pick(targets):
           reduce (path(targets) as $path | [$path, getpath($path)]) as [$path, $value] (null; setpath($path; $value));)",
      R"(def tostream:
           def events($path):
             if _is_container and length > 0
             then keys_unsorted as $keys | ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]]
             else [$path, .] end;
           events([]);)",
      R"(def fromstream(events):
           foreach events as $event ([false];
             if .[0] then [false] end
             | if $event | length == 2 then setpath([1] + $event[0]; $event[1]) end
             | .[0] = (($event[0] | length) + ($event | length) == 2);
             select(.[0]) | .[1]);)",
      "def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];",

      // In the manner of SQL.
      "def IN(source): . as $sought | any(source; . == $sought);",
      "def IN(sought; source): any(sought == source; .);",
      "def INDEX(key): INDEX(.[]; key);",
      R"x(def INDEX(rows; key): reduce rows as $item ({}; .[$item | "\(key)"] = $item);)x",
      "def JOIN($index; key): [JOIN($index; .[]; key)];",
      "def JOIN($index; rows; key): rows | [., $index[key]];",
      "def JOIN($index; rows; key; combine): JOIN($index; rows; key) | combine;",

      // Regular expressions.
      "def match($regex): _matches($regex)[];",
      "def match(regex; flags): _matches(regex; flags)[];",
      "def capture($regex): _captures($regex)[];",
      "def capture(regex; flags): _captures(regex; flags)[];",
      "def scan($regex): _scan($regex; null)[];",
      "def scan($regex; $flags): _scan($regex; $flags)[];",
      "def splits($regex): split($regex; null)[];",
      "def splits($regex; $flags): split($regex; $flags)[];",
      "def sub($regex; new): sub($regex; new; null);",
      R"(def gsub($regex; new): sub($regex; new; "g");)",
      R"(def gsub($regex; new; $flags): sub($regex; new; "g" + $flags);)",
      R"(def sub($regex; new; $flags):
           _cut_matches($regex; $flags) as [$gaps, $captures] | _splice($gaps; $captures | map([new]))[];)",

      // Dates.
      "def todate: todateiso8601;",
      "def fromdate: fromdateiso8601;",
      R"(def todateiso8601: strftime("%FT%TZ");)",
      R"(def fromdateiso8601: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;)",
  };
  return kDefinitions;
}

} // namespace vshvm::jq
