#include "coreutils/jq/yq/homes.h"

#include "coreutils/jq/yq/translation.h"

namespace vshvm::jq {
namespace {

Home homeOfReplacement(Home replaced) { return replaced == Home::Inside ? Home::Inside : Home::None; }

// `names` has a space on each side of each.
bool isAmong(std::string_view name, std::string_view names) { return contains(names, concat(' ', name, ' ')); }

Home homeOfCall(const Node *call, Home input) {
  constexpr std::string_view kMakers = " keys map filter with_entries env strenv ";
  constexpr std::string_view kReplacers =
      " length has contains not to_entries from_entries tostring to_string to_json tojson to_yaml to_props format kind "
      "path key filename fi fileIndex file_index di documentIndex document_index ";
  if (isAmong(call->name, kMakers))
    return Home::None;
  if (call->name == "_add" && call->list)
    return homeOfResults(call->list, input);
  if (isAmong(call->name, " _equals _differs ") && call->list)
    return homeOfReplacement(homeOfResults(call->list, input));
  if (isAmong(call->name, kReplacers) || isAttribute(call->name))
    return homeOfReplacement(input);
  if (call->name == "recurse" && input == Home::Root)
    return Home::Inside;
  return input;
}

} // namespace

Home homeOfResults(const Node *query, Home input) {
  using enum NodeKind;
  checkStack();
  chargeWork(4);
  switch (query->kind) {
  case Literal: // The parser makes one of a collection of constants too.
    if (!query->value.isContainer() || query->value.size() == 0)
      return Home::None;
    return query->value.isObject() ? input : homeOfReplacement(input);
  case Interpolation: return Home::None;
  case Variable: return Home::Inside;
  case Index:
  case Iterate: return homeOfResults(query->a, input) == Home::None ? Home::None : Home::Inside;
  case Pipe: return homeOfResults(query->b, homeOfResults(query->a, input));
  case Bind:
  case Reduce: return homeOfResults(query->b, input);
  case Array: return query->a ? homeOfReplacement(input) : Home::None;
  case Object: return query->list ? input : Home::None;
  case Call: return homeOfCall(query, input);
  default: return input;
  }
}

} // namespace vshvm::jq
