// How ls writes a name: quoted, coloured and marked with its type.
#pragma once

#include "coreutils/files/ls/options.h"

namespace vshvm {

// The argument of --quoting-style.
LsOptions::Quoting chooseQuoting(Process &proc, std::string_view word);
// From QUOTING_STYLE. A value that is not valid gets a warning.
std::optional<LsOptions::Quoting> quotingFromEnvironment(Process &proc);
String quoteInStyle(std::string_view name, LsOptions::Quoting quoting, bool utf8);

class NameStyle {
public:
  NameStyle(Process &proc, const LsOptions &options);

  String quote(std::string_view name) const;
  // A colon ends a heading, so one in its name needs quotes.
  String quoteHeading(std::string_view path) const;
  // Where only some of these have quotes, the others get a space in front, so that the names line up.
  void align(std::span<const LsEntry> entries);
  bool isPadded(const LsEntry &entry) const { return pads_ && !hasQuotes(entry); }
  // `column` is where the name starts.
  void write(Writer &out, const LsEntry &entry, size_t column);
  void writeName(Writer &out, std::string_view text, std::string_view url, std::string_view color = {});
  // The bytes that write() adds after the name, colours aside.
  size_t sizeAfterName(const LsEntry &entry) const;
  size_t widthOf(const LsEntry &entry) const;
  bool usesColor() const { return usesColor_; }

private:
  bool hasQuotes(const LsEntry &entry) const;
  void loadColors(Process &proc);
  std::optional<std::string_view> colorFor(std::string_view key) const;
  std::string_view colorOf(std::string_view name, const std::optional<Stat> &file, bool isOrphan) const;
  std::string_view colorOfTarget(const LsEntry &link) const; // For ln=target.
  std::string_view indicatorOf(const Stat &file) const;

  const LsOptions &options_;
  const bool utf8_;
  bool usesColor_ = false, hasColored_ = false, pads_ = false;
  Vector<std::string_view> colors_; // As "di=01;34" and "*.tar=01;31". Later ones win.
};

} // namespace vshvm
