// Lists of references: those of branch and tag, for-each-ref, show-ref and symbolic-ref; and reflog.
#include "plugins/git/commands.h"
#include "plugins/git/pretty.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace vshvm::git {
namespace {

std::optional<std::string> personField(Git &git, const git_signature *person, std::string_view part,
                                       const std::string &style) {
  if (part != "name" && part != "email" && part != "date")
    return std::nullopt;
  return !person           ? ""
         : part == "name"  ? person->name
         : part == "email" ? '<' + std::string(person->email) + '>'
                           : formatDate(git, person->when, style);
}

// `field` is what stands in %( ).
std::string fieldOf(Git &git, const std::string &reference, const std::string &field) {
  const std::string name = field.substr(0, field.find(':')),
                    style = field.substr(std::min(name.size() + 1, field.size()));
  const auto shown = [&](const std::string &full) { return style == "short" ? shortName(full) : full; };
  if (name == "refname" && (style.empty() || style == "short"))
    return shown(reference);
  if (field == "upstream:track") {
    const std::string distance = describeUpstream(git, shortName(reference), true);
    return distance.empty() ? "" : '[' + distance + ']';
  }
  if (name == "upstream")
    return shown(textFrom(git_branch_upstream_name, git.repo(), reference));
  if (name == "HEAD" || name == "color")
    return name == "color" ? "" : reference == "refs/heads/" + git.branch() ? "*" : " ";
  const Owned object = make(git_revparse_single, git.repo(), reference);
  git_commit *commit = git_object_type(object) == GIT_OBJECT_COMMIT ? object.as<git_commit>() : nullptr;
  git_tag *tag = git_object_type(object) == GIT_OBJECT_TAG ? object.as<git_tag>() : nullptr;
  if (name == "objectname")
    return style == "short" ? git.abbreviated(git_object_id(object)) : hexOf(git_object_id(object));
  if (name == "objecttype")
    return git_object_type2string(git_object_type(object));
  if (name == "subject" || name == "contents") {
    const char *given = commit ? git_commit_message(commit) : tag ? git_tag_message(tag) : nullptr;
    const std::string message = given ? given : "";
    return field == "contents" ? message : message.substr(0, message.find('\n'));
  }
  const git_signature *committer = commit ? git_commit_committer(commit) : nullptr,
                      *tagger = tag ? git_tag_tagger(tag) : nullptr;
  using Role = std::pair<std::string_view, const git_signature *>;
  for (const auto &[role, person] : {Role{"author", commit ? git_commit_author(commit) : nullptr},
                                     {"committer", committer},
                                     {"tagger", tagger},
                                     {"creator", tag ? tagger : committer}})
    if (const auto text =
            name.starts_with(role) ? personField(git, person, name.substr(role.size()), style) : std::nullopt)
      return *text;
  die("unknown field name: " + field);
}

void sortBy(Git &git, Words &references, std::string key) {
  const bool descends = key.starts_with('-');
  key.erase(0, descends);
  const bool isVersion = key.starts_with("v:") || key.starts_with("version:"), isDate = key.ends_with("date");
  key.erase(0, isVersion ? key.find(':') + 1 : 0);
  std::map<std::string, std::string> values;
  for (const std::string &reference : references)
    values[reference] = fieldOf(git, reference, isDate ? key + ":unix" : key);
  std::ranges::stable_sort(references, [&](const std::string &left, const std::string &right) {
    const int order = (isVersion || isDate ? strverscmp : std::strcmp)(values[left].c_str(), values[right].c_str());
    return descends ? order > 0 : order < 0;
  });
}

} // namespace

bool filtersReferences(const Options &options) {
  return std::ranges::any_of(std::array{"contains", "no-contains", "merged", "no-merged", "points-at"},
                             [&](const char *name) { return options.has(name); });
}

Words chooseReferences(Git &git, const Options &options, Words references) {
  Words patterns = options.operands;
  for (const auto &option : options.given) {
    const std::string &name = option.first;
    if (!name.ends_with("contains") && !name.ends_with("merged") && name != "points-at")
      continue;
    const bool takesOperand = option.second.empty() && !patterns.empty();
    const Commit other = git.commit(takesOperand ? patterns[0] : option.second.empty() ? "HEAD" : option.second);
    patterns.erase(patterns.begin(), patterns.begin() + takesOperand);
    std::erase_if(references, [&](const std::string &reference) {
      const Owned object = git.find(reference + "^{commit}");
      const git_oid *own = object ? git_object_id(object) : nullptr, *given = git_commit_id(other);
      return !own || name.starts_with("no-") == (name == "points-at"        ? git_oid_equal(own, given) != 0
                                                 : name.ends_with("merged") ? git.contains(given, own)
                                                                            : git.contains(own, given));
    });
  }
  std::erase_if(references, [&](const std::string &reference) {
    return !matchesAny(patterns, shortName(reference)) && !matchesAny(patterns, reference);
  });
  for (const std::string &key : options.values("sort"))
    sortBy(git, references, key);
  return references;
}

int printReferences(Git &git, const Words &references, std::string_view format) {
  for (const std::string &reference : references) {
    for (std::string_view rest = format; !rest.empty();) {
      const size_t end = rest.starts_with("%(") ? rest.find(')') : 0;
      if (end == std::string::npos)
        die("malformed format string " + std::string(rest));
      const std::string digits(rest.substr(1, 2));
      const bool isByte = rest[0] == '%' && std::strspn(digits.c_str(), "0123456789abcdefABCDEF") == 2;
      end      ? git.print(fieldOf(git, reference, std::string(rest.substr(2, end - 2))))
      : isByte ? git.print(static_cast<char>(std::stoi(digits, nullptr, 16)))
               : git.print(rest[0]);
      rest.remove_prefix(isByte ? 3 : end + 1 + rest.starts_with("%%"));
    }
    git.print('\n');
  }
  return 0;
}

int runForEachRef(Git &git, Arguments arguments) {
  const Options options(arguments, "count= " VSHVM_REFERENCE_OPTIONS);
  Words references = chooseReferences(git, options, git.references("refs/"));
  references.resize(std::min<size_t>(references.size(), options.number("count").value_or(-1)));
  return printReferences(git, references, options.value("format").value_or("%(objectname) %(objecttype)\t%(refname)"));
}

int runShowRef(Git &git, Arguments arguments) {
  const Options options(arguments, "heads tags verify quiet|q hash|s");
  Words references = git.references("refs/");
  std::erase_if(references, [&](const std::string &name) {
    const auto fits = [&](const std::string &end) {
      return name == end || (!options.has("verify") && name.ends_with('/' + end));
    };
    return (!options.operands.empty() && std::ranges::none_of(options.operands, fits)) ||
           ((options.has("heads") || options.has("tags")) && !options.has(split(name, '/')[1]));
  });
  if (references.empty() && options.has("verify") && !options.has("quiet"))
    die('\'' + (options.operands.empty() ? "" : options.operands[0]) + "' - not a valid ref");
  if (!options.has("quiet"))
    printReferences(git, references, options.has("hash") ? "%(objectname)" : "%(objectname) %(refname)");
  return references.empty();
}

int runSymbolicRef(Git &git, Arguments arguments) {
  const Options options(arguments, "short quiet|q");
  const Words &words = options.operands;
  if (words.empty() || words.size() > 2)
    throw plugin::Exit{kUsageStatus, "usage: git symbolic-ref [-q] [--short] <name> [<ref>]"};
  if (words.size() == 2)
    return make(git_reference_symbolic_create, git.repo(), words[0], words[1], 1, nullptr), 0;
  const Owned reference = attempt(git_reference_lookup, git.repo(), words[0]);
  const char *target = reference ? git_reference_symbolic_target(reference) : nullptr;
  if (!target && !options.has("quiet"))
    die("ref " + words[0] + " is not a symbolic ref");
  git.print(!target ? "" : (options.has("short") ? shortName(target) : target) + '\n');
  return !target;
}

int runReflog(Git &git, Arguments arguments) {
  const Options options(arguments.subspan(!arguments.empty() && arguments[0] == "show"),
                        "max-count|n|#= oneline date=");
  const std::string name = options.operands.empty() ? "HEAD" : options.operands[0];
  const Owned reference = attempt(git_reference_dwim, git.repo(), name);
  if (!reference)
    name == "HEAD" ? die("your current branch '" + git.branch() + "' does not have any commits yet")
                   : dieAmbiguous(name);
  const Owned log = make(git_reflog_read, git.repo(), name == "HEAD" ? name : git_reference_name(reference));
  const size_t count = std::min<size_t>(git_reflog_entrycount(log), options.number("max-count").value_or(-1));
  for (size_t place = 0; place < count; ++place) {
    const git_reflog_entry *entry = git_reflog_entry_byindex(log, place);
    const char *message = git_reflog_entry_message(entry);
    git.print(git.abbreviated(git_reflog_entry_id_new(entry)), ' ', name, "@{",
              options.has("date") ? formatDate(git, git_reflog_entry_committer(entry)->when, *options.value("date"))
                                  : std::to_string(place),
              "}: ", message ? message : "", '\n');
  }
  return 0;
}

} // namespace vshvm::git
