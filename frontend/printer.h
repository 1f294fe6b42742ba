// Syntax tree back to source, laid out as bash lays it out for `declare -f`, `jobs` and BASH_COMMAND.
#pragma once

#include "frontend/syntax.h"
#include "text/strings.h"

namespace vshvm {

// One command, without what separates it from the next and without the bodies of its own here-documents.
void printCommand(String &out, const syntax::Node &command, bool withDocuments = false);
// The first line of a `for`, `select` or `case`.
void printHeading(String &out, const syntax::Node &command);
// What stands inside $( ), <( ) or >( ).
void printSubstitution(String &out, const syntax::Node *items);
// What follows "NAME () \n" in a function's definition.
void printFunctionBody(String &out, const syntax::Node &body);

} // namespace vshvm
