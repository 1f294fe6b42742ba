// The ways in which rows are shown.
#pragma once

#include "plugins/common/streams.h"
#include "plugins/sqlite3/database.h"

namespace vshvm::sqlite {

enum class Mode : uint8_t { Ascii, Box, Column, Csv, Html, Insert, Json, Line, List, Markdown, Quote, Table };

struct Format {
  // With the separators that go with it. False if there is no mode of that name.
  bool setMode(std::string_view name);
  std::string_view modeName() const;
  bool isColumnar() const;

  Mode mode = Mode::List;
  bool showsHeader = false;
  std::string columnSeparator = "|", rowSeparator = "\n", null;
  std::string table = "\"table\""; // For Mode::Insert.
  std::vector<int> widths;         // A negative one aligns to the right.
  size_t wrap = 0;                 // The width of other columns at which lines are broken, or 0.
};

// Steps the statement to its end or its first error.
void writeRows(plugin::Output &out, sqlite3_stmt *statement, const Format &format);
// The value as SQL that gives it back exactly.
std::string literal(sqlite3_stmt *statement, int column, bool spellsNewlines);

} // namespace vshvm::sqlite
