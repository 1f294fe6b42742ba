// diff's options, and the styles in which it shows changes.
#pragma once

#include "coreutils/compare/diff/changes.h"
#include "coreutils/compare/usage.h"
#include "text/regex/regex.h"

namespace vshvm::diff {

enum class Style : uint8_t { Unset, Normal, Context, Unified, Ed, Rcs, SideBySide, Merged };

// What a group of lines is, for the formats of the merged style. Lines are never Changed.
enum Group : uint8_t { kUnchanged, kOld, kNew, kChanged };

// The parameters of terminal escapes.
struct Palette {
  std::string_view reset = "0", header = "1", added = "32", deleted = "31", lineNumbers = "36";
};

struct Options : Equivalence {
  Style style = Style::Unset;
  std::optional<size_t> context, exactContext;
  size_t width = 130, tabSize = 8, horizon = 0;
  bool brief = false, reportsIdentical = false, recursive = false, newFiles = false, newFirstFiles = false,
       noDereference = false;
  bool text = false, stripsReturns = false, ignoreBlankLines = false, minimal = false, showsCFunction = false;
  bool expandsTabs = false, initialTab = false, suppressesBlankEmpty = false, leftColumn = false,
       suppressesCommon = false;
  bool color = false, ignoresNameCase = false;
  Palette palette;
  Vector<std::string_view> labels, excluded;
  Vector<Chunk> exclusionFiles;
  Vector<Ref<Regex>> ignoredLines, headings;
  std::optional<std::string_view> fromFile, toFile, startingFile;
  std::optional<String> lineFormats[3], groupFormats[4];
};

struct File {
  String name;
  std::optional<std::string_view> label;
  Stat stat;
  bool exists = true;
  TextLines text;

  std::string_view shownName() const { return label.value_or(name); }
};

struct Comparison {
  Process &proc;
  const Options &options;
  const File &before, &after;
  std::span<const Change> changes;
};

// In double quotes if it has a space or needs an escape.
String quoteFileName(std::string_view name);
void writeColored(const Comparison &comparison, std::string_view color, std::string_view line);

// The normal, context, unified, ed and RCS styles.
void printChanges(const Comparison &comparison);
void printSideBySide(const Comparison &comparison);
void printMerged(const Comparison &comparison);

} // namespace vshvm::diff
