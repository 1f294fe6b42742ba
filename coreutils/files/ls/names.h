// How ls writes a name: quoted, coloured and marked with its type.
#pragma once

#include "coreutils/files/ls/options.h"

namespace vshvm {

class NameStyle {
public:
  NameStyle(Process &proc, const LsOptions &options);

  String quote(std::string_view name) const;
  void write(Writer &out, const LsEntry &entry);
  void writeName(Writer &out, std::string_view name, std::string_view url, std::string_view color = {});
  // The bytes that write() adds after the name, colours aside.
  size_t sizeAfterName(const LsEntry &entry) const;
  size_t widthOf(const LsEntry &entry) const;
  bool usesColor() const { return usesColor_; }

private:
  void loadColors(Process &proc);
  std::optional<std::string_view> colorFor(std::string_view key) const;
  std::string_view colorOf(std::string_view name, const std::optional<Stat> &file, bool isOrphan) const;
  std::string_view indicatorOf(const Stat &file) const;

  const LsOptions &options_;
  const bool utf8_;
  bool usesColor_ = false, hasColored_ = false;
  Vector<std::string_view> colors_; // As "di=01;34" and "*.tar=01;31". Later ones win.
};

} // namespace vshvm
