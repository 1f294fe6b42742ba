#include "text/regex/unicode_properties.h"

#include "text/strings.h"

namespace vshvm::regex {
namespace {

struct Range {
  char32_t first, last;
};
// The names are arrays, since pointers would have to be relocated at every start.
struct Property {
  char name[36];
  uint16_t firstRange;
};
struct Alias {
  char spelling[36], name[36];
};

// kRanges, kProperties, which ends with a nameless one, and kAliases. cmake/unicode_properties.cmake writes it.
#include "unicode_properties.inc"

String looseForm(std::string_view name) {
  String loose;
  for (const char c : name)
    if (!contains(" _-", c))
      loose += toLower(c);
  return loose;
}

bool addListedProperty(CharSet &set, std::string_view name) {
  for (const Property &property : std::span(kProperties).first(std::size(kProperties) - 1)) {
    if (name == property.name) {
      for (size_t index = property.firstRange; index < (&property)[1].firstRange; ++index)
        set.addRange(kRanges[index].first, kRanges[index].last);
      return true;
    }
  }
  return false;
}

bool addLooselyNamed(CharSet &set, String name) {
  for (const Alias &alias : kAliases)
    if (name == alias.spelling)
      name = alias.name;
  if (name == "lc" || name == "l&")
    return set.addCategory("Lu") && set.addCategory("Ll") && set.addCategory("Lt");
  if (name == "xan")
    return set.addCategory("L") && set.addCategory("N");
  if (name == "any") {
    set.addRange(0, kLastCodePoint);
    return true;
  }
  if (const std::optional<CharClass> found = findCharClass(
          name == "alphabetic" || name == "lowercase" || name == "uppercase" ? name.substr(0, 5) : name)) {
    set.addClass(*found);
    return true;
  }
  return addListedProperty(set, name) || (!name.empty() && set.addCategory(toUpper(name[0]) + name.substr(1)));
}

} // namespace

bool addUnicodeProperty(CharSet &set, std::string_view name) {
  constexpr size_t kLongestName = 80;
  if (set.addCategory(name))
    return true;
  chargeWork(std::size(kAliases) + std::size(kProperties));
  const String loose = looseForm(name.substr(0, kLongestName));
  for (const std::string_view prefix :
       {"", "is", "sc=", "sc:", "script=", "script:", "scx=", "gc=", "generalcategory="})
    if (loose.starts_with(prefix) && addLooselyNamed(set, loose.substr(prefix.size())))
      return true;
  return false;
}

} // namespace vshvm::regex
