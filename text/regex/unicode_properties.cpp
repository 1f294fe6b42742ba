// utf8proc has the general categories. Scripts and binary properties come from Oniguruma's tables.
#include "text/regex/unicode_properties.h"

#include "text/regex/oniguruma_runner.h"
#include "text/strings.h"

namespace vshvm::regex {
namespace {

String looseForm(std::string_view name) {
  String loose;
  for (const char c : name)
    if (!contains(" _-", c))
      loose += toLower(c);
  return loose;
}

// Negative if there is none.
int numberOfProperty(String name) {
  auto *start = reinterpret_cast<OnigUChar *>(name.data());
  return ONIGENC_PROPERTY_NAME_TO_CTYPE(ONIG_ENCODING_UTF8, start, start + name.size());
}

bool addListedProperty(CharSet &set, const String &name) {
  const int property = numberOfProperty(name);
  OnigCodePoint firstMultibyte = 0;
  const OnigCodePoint *table = nullptr;
  // The blocks, which come last, are Oniguruma's alone.
  if (property < 0 || property >= numberOfProperty("inbasiclatin") ||
      ONIGENC_GET_CTYPE_CODE_RANGE(ONIG_ENCODING_UTF8, property, &firstMultibyte, &table) != ONIG_NORMAL)
    return false;
  chargeWork(ONIGENC_CODE_RANGE_NUM(table));
  for (int index = 0; index < ONIGENC_CODE_RANGE_NUM(table); ++index)
    set.addRange(ONIGENC_CODE_RANGE_FROM(table, index), ONIGENC_CODE_RANGE_TO(table, index));
  return true;
}

bool addLooselyNamed(CharSet &set, const String &name) {
  if (name.empty() || !isAscii(name))
    return false;
  if (name == "lc" || name == "l&")
    return set.addCategory("Lu") && set.addCategory("Ll") && set.addCategory("Lt");
  if (name == "xan")
    return set.addCategory("L") && set.addCategory("N");
  const std::optional<CharClass> posixClass = findCharClass(name);
  if (posixClass) {
    set.addClass(*posixClass);
    return true;
  }
  return set.addCategory(toUpper(name[0]) + name.substr(1)) || addListedProperty(set, name);
}

} // namespace

bool addUnicodeProperty(CharSet &set, std::string_view name) {
  constexpr size_t kLongestName = 80;
  const String loose = looseForm(name.substr(0, kLongestName));
  for (const std::string_view prefix :
       {"", "is", "sc=", "sc:", "script=", "script:", "scx=", "gc=", "generalcategory="})
    if (loose.starts_with(prefix) && addLooselyNamed(set, loose.substr(prefix.size())))
      return true;
  return false;
}

} // namespace vshvm::regex
