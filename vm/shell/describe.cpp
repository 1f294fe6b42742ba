#include "vm/shell/describe.h"

#include "text/quote.h"

namespace vshvm {
namespace {

void appendKey(String &out, const Value &key, bool utf8) {
  const ValueText text(key);
  if (hasShellSyntax(*text) || needsAnsiCQuotes(*text, utf8) || *text == "@")
    appendDeclareQuoted(out, *text, utf8);
  else
    out += *text;
}

} // namespace

void forEachElement(const Variable &variable, llvm::function_ref<void(const Value &, const Value &)> visit) {
  if (variable.indexed) {
    chargeWork(variable.indexed->size());
    variable.indexed->forEach(0, [&](int64_t index, const Value &value) {
      visit(Value(index), value);
      return true;
    });
  } else if (variable.associative) {
    for (const AssociativeArray::Entry *entry : variable.associative->entries())
      visit(entry->key, entry->value);
  } else if (variable.hasValue()) {
    visit(Value(int64_t{0}), variable.value);
  }
}

String attributeLetters(Attributes attributes) {
  String letters;
  for (size_t bit = 0; bit < kAttributeLetters.size(); ++bit)
    if (attributes >> bit & 1)
      letters += kAttributeLetters[bit];
  return letters;
}

void appendArray(String &out, const Variable &variable, bool utf8) {
  out += '(';
  forEachElement(variable, [&](const Value &key, const Value &value) {
    out += '[';
    appendKey(out, key, utf8);
    out += "]=";
    appendDeclareQuoted(out, *ValueText(value), utf8);
    out += ' ';
  });
  if (variable.indexed && out.ends_with(' '))
    out.pop_back();
  out += ')';
}

void appendPairs(String &out, const Variable &variable, bool utf8) {
  forEachElement(variable, [&](const Value &key, const Value &value) {
    appendKey(out, key, utf8);
    out += ' ';
    appendDeclareQuoted(out, *ValueText(value), utf8);
    out += ' ';
  });
  if (!variable.associative && out.ends_with(' '))
    out.pop_back();
}

void appendInitializer(String &out, const Variable &variable, bool utf8) {
  if (!variable.hasValue())
    return;
  out += '=';
  if (variable.value.isUnset())
    appendArray(out, variable, utf8);
  else
    appendDeclareQuoted(out, *ValueText(variable.value), utf8);
}

void appendDeclaration(String &out, std::string_view name, const Variable &variable, bool utf8) {
  const String letters = attributeLetters(variable.attributes);
  append(out, "declare -", letters.empty() ? "-" : letters, ' ', name);
  appendInitializer(out, variable, utf8);
}

void appendFunction(String &out, const Function &function) {
  append(out, function.name.view(), " () \n", function.body(), '\n');
}

} // namespace vshvm
