#include "plugins/git/pretty.h"

#include <algorithm>
#include <cstring>

namespace vshvm::git {
namespace {

std::string timeAgo(int64_t amount) {
  // Each unit serves up to a count, and then rounds into the next.
  struct Unit {
    const char *name;
    int64_t most, inNext;
  };
  if (amount < 0)
    return "in the future";
  for (const Unit unit : {Unit{"second", 90, 60}, {"minute", 90, 60}, {"hour", 36, 24}}) {
    if (amount < unit.most)
      return counted(amount, unit.name) + " ago";
    amount = (amount + unit.inNext / 2) / unit.inNext;
  }
  const int64_t months = (amount * 24 + 365) / 730;
  return (amount < 14     ? counted(amount, "day")
          : amount < 70   ? counted((amount + 3) / 7, "week")
          : amount < 365  ? counted((amount + 15) / 30, "month")
          : amount < 1825 ? counted(months / 12, "year") + (months % 12 ? ", " + counted(months % 12, "month") : "")
                          : counted((amount + 183) / 365, "year")) +
         " ago";
}

// `rule` is what follows "%" in "%<(10,trunc)".
std::string fitted(std::string text, const std::string &rule) {
  const size_t width = std::clamp<long>(std::strtol(rule.c_str() + 2, nullptr, 10), 2, 1 << 14);
  std::vector<size_t> starts;
  for (size_t index = 0; index < text.size(); ++index)
    if ((text[index] & 0xC0) != 0x80)
      starts.push_back(index);
  if (starts.size() > width && rule.ends_with(",trunc)"))
    return text.substr(0, starts[width - 2]) + "..";
  return padded(std::move(text), width, rule[0] == '>');
}

std::string indented(const std::string &message) {
  std::string text;
  for (const std::string &line : split(message.substr(0, message.find_last_not_of(" \t\r\n") + 1), '\n')) {
    std::string wide;
    for (const char c : line.substr(0, line.find_last_not_of(" \t\r") + 1))
      c == '\t' ? wide.append(8 - wide.size() % 8, ' ') : wide += c;
    text += "    " + wide + '\n';
  }
  return text.empty() ? "" : '\n' + text;
}

} // namespace

std::string formatDate(Git &git, const git_time &when, const std::string &style) {
  if (style == "local" ||
      (style.ends_with("-local") && style.find('-') + 6 == style.size())) { // The sandbox's zone is taken to be UTC.
    const std::string text =
        formatDate(git, {when.time, 0, '+'}, style.substr(0, std::max<size_t>(style.size(), 6) - 6));
    return style == "local" ? text.substr(0, text.rfind(' ')) : text;
  }
  const int64_t seconds = std::clamp<int64_t>(when.time, -(int64_t{1} << 40), int64_t{1} << 40);
  const int minutes = when.offset % (100 * 60);
  const std::string zone = (minutes < 0 ? '-' : '+') +
                           std::to_string(10000 + std::abs(minutes) / 60 * 100 + std::abs(minutes) % 60).substr(1);
  if (style == "relative")
    return timeAgo(git.context.now() / 1'000'000'000 - seconds);
  if (style == "unix" || style == "raw")
    return std::to_string(when.time) + (style == "raw" ? ' ' + zone : "");
  const std::string pattern = style.empty() || style == "default"    ? "%a %b %-d %T %Y " + zone
                              : style == "short"                     ? "%F"
                              : style == "iso" || style == "iso8601" ? "%F %T " + zone
                              : style == "iso-strict" || style == "iso8601-strict"
                                  ? "%FT%T" + zone.substr(0, 3) + ':' + zone.substr(3)
                              : style == "rfc" || style == "rfc2822" ? "%a, %-d %b %Y %T " + zone
                              : style.starts_with("format:")         ? style.substr(7)
                                                                     : "";
  if (pattern.empty())
    die("unknown date format " + style);
  const time_t local = seconds + minutes * 60;
  tm parts{};
  gmtime_r(&local, &parts);
  parts.tm_gmtoff = minutes * 60;
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  char text[1024];
  return {text, strftime_l(text, sizeof text, pattern.c_str(), &parts, kPlain)};
}

Pretty::Pretty(Git &git, const Options &options)
    : git_(git), dateStyle_(options.value("date").value_or("")),
      idLength_(std::max(options.number("abbrev").value_or(7), 4L)),
      abbreviates_(options.has("oneline") || options.has("abbrev-commit")),
      decorates_(options.value("decorate").value_or("no") != "no" && !options.has("no-decorate")),
      showsParents_(options.has("parents")) {
  for (const auto &[name, value] : options.given)
    if (name == "oneline" || name == "format" || (name == "pretty" && !value.empty()))
      style_ = name == "oneline" ? name : value;
  if (style_ == "reference") {
    style_ = "%h (%s, %ad)";
    dateStyle_ = dateStyle_.empty() ? "short" : dateStyle_;
  }
  terminates_ = style_ == "oneline";
  if (style_ == "raw" || style_ == "oneline" || style_ == "short" || style_ == "medium" || style_ == "full" ||
      style_ == "fuller")
    return;
  const bool isNamed = style_.starts_with("format:") || style_.starts_with("tformat:");
  if (!isNamed && !style_.empty() && style_.find('%') == std::string::npos)
    die("invalid --pretty format: " + style_);
  terminates_ = !style_.starts_with("format:");
  custom_ = std::exchange(style_, "").substr(isNamed ? 7 + terminates_ : 0);
}

std::string Pretty::decorations(const git_commit *commit) {
  if (!decorations_) {
    decorations_.emplace();
    const std::string branch = git_.branch();
    const auto add = [&](const std::string &revision, const std::string &label) {
      if (const Owned object = git_.find(revision + "^{commit}")) {
        std::string &list = (*decorations_)[hexOf(git_object_id(object))];
        list = label + (list.empty() ? "" : ", ") + list;
      }
    };
    for (const std::string &name : git_.references("refs/"))
      if (name != "refs/heads/" + branch)
        add(name, (name.starts_with("refs/tags/") ? "tag: " : "") + shortName(name));
    add("HEAD", branch.empty() ? "HEAD" : "HEAD -> " + branch);
  }
  const auto found = decorations_->find(idOf(commit));
  return found == decorations_->end() ? "" : found->second;
}

std::string Pretty::parents(const git_commit *commit, bool isShort) {
  std::string text;
  for (unsigned index = 0; const git_oid *id = git_commit_parent_id(commit, index); ++index)
    text += (index ? " " : "") + (isShort ? git_.abbreviated(id) : hexOf(id));
  return text;
}

std::optional<std::string> Pretty::placeholder(git_commit *commit, std::string_view name) {
  if (name.size() == 2) {
    const git_signature *person = name[0] == 'a' ? git_commit_author(commit) : git_commit_committer(commit);
    switch (name[1]) {
    case 'n':
    case 'N': return person->name;
    case 'e':
    case 'E': return person->email;
    case 'l': return std::string(person->email, std::strcspn(person->email, "@"));
    case 'd': return formatDate(git_, person->when, dateStyle_);
    case 'D': return formatDate(git_, person->when, "rfc");
    case 'r': return formatDate(git_, person->when, "relative");
    case 't': return formatDate(git_, person->when, "unix");
    case 'i': return formatDate(git_, person->when, "iso");
    case 'I': return formatDate(git_, person->when, "iso-strict");
    case 's': return formatDate(git_, person->when, "short");
    default: return std::nullopt;
    }
  }
  switch (name[0]) {
  case 'H': return idOf(commit);
  case 'h': return git_.abbreviated(git_commit_id(commit), idLength_);
  case 'T': return hexOf(git_commit_tree_id(commit));
  case 't': return git_.abbreviated(git_commit_tree_id(commit));
  case 'P':
  case 'p': return parents(commit, name[0] == 'p');
  case 's': return subjectOf(commit);
  case 'b': return git_commit_body(commit) ? git_commit_body(commit) + std::string("\n") : "";
  case 'B': return git_commit_message(commit);
  case 'D': return decorations(commit);
  case 'd': return decorations(commit).empty() ? "" : " (" + decorations(commit) + ')';
  case 'n': return "\n";
  case '%': return "%";
  default: return std::nullopt;
  }
}

std::string Pretty::expand(git_commit *commit) {
  std::string text, column;
  for (std::string_view rest = custom_; !rest.empty();) {
    const bool isPlaceholder = rest[0] == '%' && rest.size() > 1;
    const char spacing = isPlaceholder && rest.size() > 2 && (rest[1] == '+' || rest[1] == ' ') ? rest[1] : '\0';
    const std::string_view after = rest.substr(1 + (spacing != 0)),
                           name = after.substr(0, after.starts_with('a') || after.starts_with('c') ? 2 : 1);
    const bool isColumn = rest.starts_with("%<(") || rest.starts_with("%>(");
    size_t used = isColumn || rest.starts_with("%C(") ? rest.find(')') + 1 : 0; // There are no colours.
    for (const std::string_view colour : {"%Cred", "%Cgreen", "%Cblue", "%Creset"})
      used = rest.starts_with(colour) ? colour.size() : used;
    if (isColumn && used) {
      column = rest.substr(1, used - 1);
    } else if (rest.starts_with("%x") && rest.size() >= 4) {
      text += static_cast<char>(std::strtol(std::string(rest.substr(2, 2)).c_str(), nullptr, 16));
      used = 4;
    } else if (!used) {
      const std::optional<std::string> value = isPlaceholder ? placeholder(commit, name) : std::nullopt;
      text.append(spacing && value && !value->empty(), spacing == '+' ? '\n' : ' ');
      text += !value ? std::string(1, rest[0]) : column.empty() ? *value : fitted(*value, std::exchange(column, ""));
      used = value ? 1 + (spacing != 0) + name.size() : 1;
    }
    rest.remove_prefix(used);
  }
  return text;
}

std::string Pretty::format(git_commit *commit) {
  if (isCustom())
    return expand(commit);
  const std::string name =
      *placeholder(commit, abbreviates_ ? "h" : "H") +
      (showsParents_ && git_commit_parentcount(commit) ? ' ' + parents(commit, abbreviates_) : "") +
      (decorates_ ? *placeholder(commit, "d") : "");
  if (style_ == "raw")
    return "commit " + name + '\n' + git_commit_raw_header(commit) + indented(git_commit_message(commit));
  if (isOneLine())
    return name + ' ' + subjectOf(commit);
  const git_signature *author = git_commit_author(commit), *committer = git_commit_committer(commit);
  std::string text =
      "commit " + name + '\n' + (git_commit_parentcount(commit) > 1 ? "Merge: " + parents(commit, true) + '\n' : "");
  if (style_ == "fuller")
    text += "Author:     " + personOf(author) + "\nAuthorDate: " + *placeholder(commit, "ad") +
            "\nCommit:     " + personOf(committer) + "\nCommitDate: " + *placeholder(commit, "cd") + '\n';
  else
    text += "Author: " + personOf(author) + '\n' +
            (style_ == "medium" ? "Date:   " + *placeholder(commit, "ad") + '\n'
             : style_ == "full" ? "Commit: " + personOf(committer) + '\n'
                                : "");
  return text + indented(style_ == "short" ? subjectOf(commit) : git_commit_message(commit));
}

} // namespace vshvm::git
