// Text for the content of an XML or HTML element, or of an attribute in double quotes.
#pragma once

#include <string_view>

namespace vshvm {

// How a program writes the characters on which programs differ.
struct MarkupStyle {
  std::string_view quote = "&quot;";
  std::string_view apostrophe = "'";
  std::string_view nul = {"\0", 1};
};

// Text is String in a sandbox, where the caller charges for the work, and the standard string outside.
template <class Text> Text escapeMarkup(std::string_view text, const MarkupStyle &style = {}) {
  Text escaped;
  escaped.reserve(text.size());
  for (const char byte : text) {
    switch (byte) {
    case '&': escaped += "&amp;"; break;
    case '<': escaped += "&lt;"; break;
    case '>': escaped += "&gt;"; break;
    case '"': escaped += style.quote; break;
    case '\'': escaped += style.apostrophe; break;
    case '\0': escaped += style.nul; break;
    default: escaped += byte;
    }
  }
  return escaped;
}

} // namespace vshvm
