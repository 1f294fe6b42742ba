// rg's output.
#pragma once

#include "coreutils/search/line_search.h"
#include "coreutils/search/rg_options.h"

namespace vshvm::rg {

struct Totals {
  uint64_t searches = 0, searchesWithMatch = 0, bytesSearched = 0, bytesPrinted = 0, matchedLines = 0, matches = 0;
  Nanoseconds elapsed = 0;

  void add(const Totals &other);
};

String inSeconds(Nanoseconds duration);

class Printer final : public LineSink {
public:
  // Every optional setting of the options has been settled. There is no regex for --files.
  Printer(Process &proc, const Options &options, Regex *regex) : proc_(proc), options_(options), regex_(regex) {}

  // Whether it has any use for the lines themselves.
  static bool needsLines(const Options &options);
  void startFile(std::string_view path, bool skipsIfBinary);
  bool inspectBlock(std::string_view block, uint64_t offset) override;
  bool takeLine(const FoundLine &line) override;
  // Returns whether the file counts as a success.
  bool finishFile(SearchResult result);
  void printPathAlone();
  void finish(Nanoseconds elapsed);

private:
  // rg_printer.cpp
  void paint(Part part, std::string_view text);
  void printPath(std::string_view following);
  void startOutput(bool followsGap);
  void printPrefix(const FoundLine &line, size_t offset, size_t linesBefore, std::optional<size_t> column);
  void printText(std::string_view text, Span part, std::span<const Span> matches);
  void printLines(const FoundLine &line, std::string_view text);
  void printEachMatch(const FoundLine &line, std::string_view text);
  std::string_view replaceMatches(std::string_view text);
  void appendReplacement(std::string_view text);
  void flush();
  char terminator() const { return options_.nulLines ? '\0' : '\n'; }

  // rg_json.cpp
  void beginJson(std::string_view type);
  void printJsonLine(const FoundLine &line);
  void printJsonEnd();
  void printJsonSummary(Nanoseconds elapsed);

  Process &proc_;
  const Options &options_;
  Regex *regex_;
  String path_, out_, replaced_;
  Vector<Span> matches_, groups_;
  Totals file_, all_;
  Nanoseconds fileStart_ = 0;
  std::optional<uint64_t> binaryOffset_;
  bool skipsIfBinary_ = false, hasPrinted_ = false, hasPrintedForFile_ = false;
  bool lineIsSelected_ = false, lineIsTerminated_ = false;
};

} // namespace vshvm::rg
