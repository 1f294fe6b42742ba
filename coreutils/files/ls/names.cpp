#include "coreutils/files/ls/names.h"

#include "text/scan.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

using Quoting = LsOptions::Quoting;

String withoutControls(std::string_view text, bool utf8) {
  String shown;
  for (size_t offset = 0; offset < text.size();) {
    const Character character = decodeCharacter(text, offset, utf8);
    shown += isInClass(character.code, CharClass::Print) ? text.substr(offset, character.length) : "?";
    offset += character.length;
  }
  return shown;
}

// With `isStrict`, a word that names no style ends the command.
std::optional<Quoting> quotingNamed(Process &proc, std::string_view word, bool isStrict) {
  const std::initializer_list<Choice> styles = {{"literal", Quoting::Literal},
                                                {"shell", Quoting::Shell},
                                                {"shell-always", Quoting::ShellAlways},
                                                {"shell-escape", Quoting::ShellEscape},
                                                {"shell-escape-always", Quoting::ShellEscapeAlways},
                                                {"c", Quoting::C},
                                                {"c-maybe", Quoting::CMaybe},
                                                {"escape", Quoting::Escape},
                                                {"locale", Quoting::Locale},
                                                {"clocale", Quoting::Locale}};
  if (!isStrict && std::none_of(styles.begin(), styles.end(), [&](const Choice &style) { return style.name == word; }))
    return std::nullopt;
  return choose<Quoting>(proc, "--quoting-style", word, styles);
}

} // namespace

Quoting chooseQuoting(Process &proc, std::string_view word) {
  return quotingNamed(proc, word, true).value_or(Quoting::Literal);
}

std::optional<Quoting> quotingFromEnvironment(Process &proc) {
  const std::optional<std::string_view> word = proc.getenv("QUOTING_STYLE");
  if (!word)
    return std::nullopt;
  const std::optional<Quoting> quoting = quotingNamed(proc, *word, false);
  if (!quoting)
    proc.warn("ignoring invalid value of environment variable QUOTING_STYLE: ", quoted(proc, *word));
  return quoting;
}

String quoteInStyle(std::string_view name, Quoting quoting, bool utf8) {
  String text;
  switch (quoting) {
  case Quoting::Literal: return String(name);
  case Quoting::ShellEscape: return quoteForShell(name, utf8);
  case Quoting::ShellEscapeAlways: return quoteName(name, utf8);
  case Quoting::Locale: return quoteValue(name, utf8);
  case Quoting::Escape: appendCEscaped(text, name, utf8, " "); return text;
  case Quoting::C:
  case Quoting::CMaybe:
    appendCEscaped(text, name, utf8, "\"");
    return quoting == Quoting::CMaybe && text == name ? text : concat('"', text, '"');
  default:
    if (!needsAnsiCQuotes(name, utf8))
      return quoting == Quoting::Shell ? quoteForShell(name, utf8) : quoteName(name, utf8);
    if (quoting == Quoting::Shell && !hasShellSyntax(name))
      return String(name);
    appendSingleQuoted(text, name);
    return text;
  }
}

NameStyle::NameStyle(Process &proc, const LsOptions &options) : options_(options), utf8_(proc.usesUtf8()) {
  if (options.usesColor)
    loadColors(proc);
}

void NameStyle::loadColors(Process &proc) {
  const std::string_view custom = proc.getenv("LS_COLORS").value_or(""), terminal = proc.getenv("TERM").value_or("");
  usesColor_ =
      !custom.empty() || !proc.getenv("COLORTERM").value_or("").empty() || !(terminal.empty() || terminal == "dumb");
  colors_ =
      split("di=01;34:ln=01;36:pi=33:so=01;35:cd=01;33:ex=01;32:su=37;41:sg=30;43:st=37;44:ow=34;42:tw=30;42", ':');
  for (const std::string_view setting : split(custom, ':'))
    colors_.push_back(setting);
}

std::optional<std::string_view> NameStyle::colorFor(std::string_view key) const {
  chargeWork(colors_.size());
  for (auto setting = colors_.rbegin(); setting != colors_.rend(); ++setting) {
    if (!setting->starts_with(key) || setting->substr(key.size(), 1) != "=")
      continue;
    const std::string_view color = setting->substr(key.size() + 1);
    return color.find_first_not_of('0') == kNotFound ? std::nullopt : std::optional(color);
  }
  return std::nullopt;
}

std::string_view NameStyle::colorOf(std::string_view name, const std::optional<Stat> &file, bool isOrphan) const {
  if (!file)
    return colorFor("mi").value_or(colorFor("or").value_or(""));
  const bool isSticky = file->mode & 01000, isShared = file->mode & 02, isDirectory = file->isDirectory();
  const std::pair<bool, std::string_view> kinds[] = {{isOrphan, "or"},
                                                     {file->isSymlink(), "ln"},
                                                     {isDirectory && isSticky && isShared, "tw"},
                                                     {isDirectory && isShared, "ow"},
                                                     {isDirectory && isSticky, "st"},
                                                     {isDirectory, "di"},
                                                     {file->type == FileType::Fifo, "pi"},
                                                     {file->type == FileType::Socket, "so"},
                                                     {file->type == FileType::Device, "cd"},
                                                     {file->isRegular() && file->mode & 04000, "su"},
                                                     {file->isRegular() && file->mode & 02000, "sg"},
                                                     {file->isRegular() && file->mode & 0111, "ex"},
                                                     {file->isRegular() && file->links > 1, "mh"}};
  for (const auto &[applies, key] : kinds)
    if (const std::optional<std::string_view> color = applies ? colorFor(key) : std::nullopt)
      return *color;
  if (!file->isRegular())
    return {};
  for (auto setting = colors_.rbegin(); setting != colors_.rend(); ++setting) {
    const size_t equals = setting->find('=');
    if (setting->starts_with('*') && equals - 1 <= name.size() &&
        equalsIgnoringAsciiCase(name.substr(name.size() - (equals - 1)), setting->substr(1, equals - 1)))
      return setting->substr(equals + 1);
  }
  return colorFor("fi").value_or("");
}

std::string_view NameStyle::colorOfTarget(const LsEntry &link) const {
  return link.targetStat ? colorOf(link.target, link.targetStat, false) : colorFor("or").value_or("");
}

String NameStyle::quote(std::string_view name) const {
  String text = quoteInStyle(name, *options_.quoting, utf8_);
  return options_.hidesControls ? withoutControls(text, utf8_) : text;
}

String NameStyle::quoteHeading(std::string_view path) const {
  const bool quotesColon = options_.quoting == Quoting::Shell || options_.quoting == Quoting::ShellEscape;
  const String text = quote(path);
  return quotesColon && text == path && contains(path, ':') ? quoteName(path, utf8_) : text;
}

bool NameStyle::hasQuotes(const LsEntry &entry) const {
  return quoteInStyle(entry.name, *options_.quoting, utf8_) != entry.name;
}

void NameStyle::align(std::span<const LsEntry> entries) {
  using enum LsOptions::Format;
  const bool hasColumns =
      options_.isLong() || ((options_.format == Down || options_.format == Across) && *options_.width);
  const bool quotesSome = options_.quoting == Quoting::Shell || options_.quoting == Quoting::ShellEscape ||
                          options_.quoting == Quoting::CMaybe;
  pads_ = hasColumns && quotesSome &&
          std::any_of(entries.begin(), entries.end(), [&](const LsEntry &entry) { return hasQuotes(entry); });
}

std::string_view NameStyle::indicatorOf(const Stat &file) const {
  using Indicators = LsOptions::Indicators;
  if (options_.indicators <= Indicators::Slash)
    return options_.indicators == Indicators::Slash && file.isDirectory() ? "/" : "";
  switch (file.type) {
  case FileType::Directory: return "/";
  case FileType::Symlink: return "@";
  case FileType::Fifo: return "|";
  case FileType::Socket: return "=";
  case FileType::Regular: return options_.indicators == Indicators::Classify && file.mode & 0111 ? "*" : "";
  default: return "";
  }
}

void NameStyle::writeName(Writer &out, std::string_view text, std::string_view url, std::string_view color) {
  if (!color.empty())
    out.print(std::exchange(hasColored_, true) ? "" : "\33[0m", "\33[", color, 'm');
  if (!url.empty())
    out.print("\33]8;;", url, '\a', text, "\33]8;;\a");
  else
    out.write(text);
  if (!color.empty())
    out.write("\33[0m");
}

void NameStyle::write(Writer &out, const LsEntry &entry, size_t column) {
  const bool isLink = entry.stat.isSymlink();
  const bool isPlain = options_.quoting == Quoting::Literal && !options_.hidesControls;
  const String changed = isPlain ? String() : quote(entry.name);
  const std::string_view text = isPlain ? entry.name : changed,
                         color = !usesColor_ ? ""
                                 : isLink && colorFor("ln") == "target"
                                     ? colorOfTarget(entry)
                                     : colorOf(entry.name, entry.stat, isLink && !entry.targetStat);
  if (isPadded(entry))
    out.put(' ');
  writeName(out, text, entry.url, color);
  // A terminal that scrolls as the name wraps fills the new line with its background.
  if (const size_t width = color.empty() ? 0 : *options_.width;
      width && column % width + isPadded(entry) + text.size() > width)
    out.write("\33[K");
  if (!options_.isLong() || !isLink)
    return out.write(indicatorOf(entry.stat));
  if (entry.target.empty())
    return;
  out.write(" -> ");
  const bool colorsTarget =
      usesColor_ && (options_.indicators > LsOptions::Indicators::Slash || colorFor("or") || colorFor("mi"));
  writeName(out, quote(entry.target), entry.url, colorsTarget ? colorOf(entry.target, entry.targetStat, false) : "");
  if (entry.targetStat && options_.indicators > LsOptions::Indicators::Slash)
    out.write(indicatorOf(*entry.targetStat));
}

size_t NameStyle::sizeAfterName(const LsEntry &entry) const {
  if (!entry.stat.isSymlink())
    return indicatorOf(entry.stat).size();
  const bool marksTarget = entry.targetStat && options_.indicators > LsOptions::Indicators::Slash;
  return entry.target.empty()
             ? 0
             : concat(" -> ", quote(entry.target), marksTarget ? indicatorOf(*entry.targetStat) : "").size();
}

size_t NameStyle::widthOf(const LsEntry &entry) const {
  const String text = quote(entry.name);
  return (utf8_ ? displayWidth(text) : text.size()) + isPadded(entry) + indicatorOf(entry.stat).size();
}

} // namespace vshvm
