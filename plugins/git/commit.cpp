// commit and tag.
#include "plugins/git/commands.h"
#include "plugins/git/pretty.h"

namespace vshvm::git {
namespace {

std::optional<std::string> givenMessage(Git &git, const Options &options) {
  std::optional<std::string> message;
  for (const std::string &paragraph : options.values("message"))
    message = message.value_or("") + paragraph + "\n\n";
  if (const std::optional<std::string> fixed = options.value("fixup"))
    message = "fixup! " + subjectOf(git.commit(*fixed)) + "\n\n" + message.value_or("");
  if (const std::optional<std::string> file = options.value("file"))
    message = *file == "-" ? git.context.readAll() : git.context.readFile(git.absolute(*file));
  return message ? std::optional(textFrom(git_message_prettify, *message, 0, '#')) : message;
}

Owned<git_signature> authorFor(Git &git, const Options &options, const git_commit *amended) {
  const Owned usual = amended && !options.has("reset-author") ? make(git_signature_dup, git_commit_author(amended))
                                                              : git.signature("AUTHOR");
  const git_time when = options.has("date") ? git.parseDate(*options.value("date")) : usual->when;
  const std::string person = options.value("author").value_or(personOf(usual));
  const size_t bracket = person.find('<');
  if (bracket == std::string::npos || !person.ends_with('>'))
    die("--author '" + person + "' is not 'Name <email>'");
  return make(git_signature_new, person.substr(0, bracket), person.substr(bracket + 1, person.size() - bracket - 2),
              when.time, when.offset);
}

// With paths, only those go in, whatever else is staged.
Tree treeToCommit(Git &git, const Options &options, git_commit *head) {
  const Words pathspecs = git.pathspecs(options.all());
  const Tree before = treeOf(head);
  requireKnown(git, options.all(), before);
  for (const auto &[path, version] : pathspecs.empty() ? Plan() : planUnstaging(git, before, pathspecs))
    if (!git_index_get_bypath(git.index(), path.c_str(), 0))
      setEntries(git.index(), {{path, version}}); // What is committed is the file, even if its removal was staged.
  if (options.has("all") || !pathspecs.empty())
    stageChanges(git, pathspecs, 0);
  for (const auto &conflict : conflictsIn(git.index()))
    git.print("U\t", conflict.first, '\n');
  refuseIfUnmerged(git, "Committing");
  if (!options.has("no-verify") && !options.has("dry-run") && git.runHook("pre-commit") != 0)
    throw plugin::Exit{1};
  const Owned partial = make(git_index_new);
  bool isPartial = !pathspecs.empty();
  for (size_t place = 0; const git_index_entry *entry = git_index_get_byindex(git.index(), place); ++place)
    isPartial |= isIntent(entry);
  if (isPartial) {
    if (head)
      check(git_index_read_tree(partial, treeOf(head)));
    Differ differ(git, pathspecs);
    differ.findsRenames = false;
    const Diff diff = differ.staged(treeOf(head));
    for (const git_diff_delta *delta : deltasOf(diff)) {
      const git_index_entry *entry = git_index_get_bypath(git.index(), delta->new_file.path, 0);
      check(entry ? git_index_add(partial, entry) : git_index_remove(partial, delta->new_file.path, 0));
    }
  }
  return treeOf(git, isPartial ? partial : git.index());
}

void printCommit(Git &git, git_commit *commit, bool amends, bool showsDate) {
  const std::string branch = git.branch(), author = personOf(git_commit_author(commit));
  git.print('[', branch.empty() ? "detached HEAD" : branch,
            git_commit_parentcount(commit) || amends ? " " : " (root-commit) ", git.abbreviated(git_commit_id(commit)),
            "] ", subjectOf(commit), '\n');
  if (author != personOf(git_commit_committer(commit)))
    git.print(" Author: ", author, '\n');
  if (showsDate)
    git.print(" Date: ", formatDate(git, git_commit_author(commit)->when, ""), '\n');
  if (git_commit_parentcount(commit) < 2)
    git.print(describeChanges(git, treeOf(parentOf(commit)), treeOf(commit), false));
}

int listTags(Git &git, const Options &options) {
  const Words references = chooseReferences(git, options, git.references("refs/tags/"));
  if (!options.has("n"))
    return printReferences(git, references, options.value("format").value_or("%(refname:short)"));
  for (const std::string &reference : references) {
    const std::string name = shortName(reference);
    const Owned object = make(git_revparse_single, git.repo(), reference);
    const git_object_t type = git_object_type(object);
    const char *message = type == GIT_OBJECT_TAG      ? git_tag_message(object.as<git_tag>())
                          : type == GIT_OBJECT_COMMIT ? git_commit_message(object.as<git_commit>())
                                                      : nullptr;
    git.print(padded(name, 15), ' ', message && *message ? split(message, '\n')[0] : "", '\n');
  }
  return 0;
}

} // namespace

int runCommit(Git &git, Arguments arguments) {
  return commit(
      git, Options(arguments,
                   "message|m= file|F= reuse-message|C= fixup= all|a only|o quiet|q verbose|v dry-run amend no-edit "
                   "allow-empty allow-empty-message author= date= reset-author signoff|s no-verify|n no-gpg-sign"));
}

int commit(Git &git, const Options &options, const std::string &reason) {
  const Commit head = git.head();
  const bool amends = options.has("amend"), isMerging = git_repository_state(git.repo()) == GIT_REPOSITORY_STATE_MERGE;
  if (amends && !head)
    die("You have nothing to amend.");
  if (isMerging && (amends || !options.all().empty()))
    die(amends ? "You are in the middle of a merge -- cannot amend." : "cannot do a partial commit during a merge.");
  std::vector<Commit> parents;
  for (unsigned index = 0; head && index < (amends ? git_commit_parentcount(head) : 1); ++index)
    parents.push_back(amends ? make(git_commit_parent, head, index) : git.head());
  for (const std::string &id : split(isMerging ? git.context.readFile(git.gitFile("MERGE_HEAD")) : "", '\n'))
    parents.push_back(git.commit(id));
  const Tree tree = treeToCommit(git, options, head);
  const bool isEmpty =
      head ? git_oid_equal(git_tree_id(tree), git_commit_tree_id(head)) : git_tree_entrycount(tree) == 0;
  if (options.has("dry-run"))
    return printStatus(git, true), isEmpty;
  if (isEmpty && !amends && !isMerging && !options.has("allow-empty"))
    return printStatus(git, true), 1;
  std::optional<std::string> message = givenMessage(git, options);
  const Commit model = options.has("reuse-message") ? git.commit(*options.value("reuse-message"))
                       : amends                     ? git.head()
                                                    : Commit();
  const std::string prepared = git.gitFile(isMerging ? "MERGE_MSG" : "SQUASH_MSG");
  if (!message && model)
    message = git_commit_message(model);
  else if (!message && git.context.exists(prepared))
    message = textFrom(git_message_prettify, git.context.readFile(prepared), !options.has("no-edit"), '#');
  if (!message)
    fail("there is no editor here; give the message with -m or -F");
  if (message->empty() && !options.has("allow-empty-message"))
    throw plugin::Exit{1, "Aborting commit due to empty commit message."};
  const Owned committer = git.signature("COMMITTER"), author = authorFor(git, options, model);
  if (options.has("signoff"))
    *message += "\nSigned-off-by: " + personOf(committer) + '\n';
  const std::string draft = git.gitFile("COMMIT_EDITMSG");
  git.context.writeFile(draft, *message);
  if (!options.has("no-verify") && git.runHook("commit-msg", {draft}) != 0)
    return 1;
  check(git_index_write(git.index()));
  git_oid id;
  std::vector<const git_commit *> pointers(parents.begin(), parents.end());
  check(git_commit_create(&id, git.repo(), nullptr, author, committer, nullptr, git.context.readFile(draft).c_str(),
                          tree, pointers.size(), pointers.data()));
  const char *kind = amends      ? "commit (amend): "
                     : isMerging ? "commit (merge): "
                     : head      ? "commit: "
                                 : "commit (initial): ";
  git.advance(&id, reason.empty() ? kind + subjectOf(git.commit(&id)) : reason);
  if (isMerging)
    check(git_repository_state_cleanup(git.repo()));
  vshvm_context_remove(git.context.handle(), prepared.c_str(), 0);
  git.runHook("post-commit");
  if (!options.has("quiet"))
    printCommit(git, git.commit(&id), amends, (model && !options.has("reset-author")) || options.has("date"));
  return 0;
}

int runTag(Git &git, Arguments arguments) {
  const Options options(arguments, "message|m= file|F= annotate|a delete|d list|l force|f n? " VSHVM_REFERENCE_OPTIONS);
  const Words &names = options.operands;
  if (names.empty() || options.has("list") || options.has("n") || filtersReferences(options))
    return listTags(git, options);
  for (const std::string &name : options.has("delete") ? names : Words()) {
    const Owned old = git.find("refs/tags/" + name);
    if (!old)
      fail("tag '" + name + "' not found.");
    check(git_tag_delete(git.repo(), name.c_str()));
    git.print("Deleted tag '", name, "' (was ", git.abbreviated(git_object_id(old)), ")\n");
  }
  if (options.has("delete"))
    return 0;
  if (int isValid = 0; git_tag_name_is_valid(&isValid, names[0].c_str()) < 0 || !isValid)
    die('\'' + names[0] + "' is not a valid tag name.");
  const std::string revision = names.size() > 1 ? names[1] : "HEAD";
  const Owned target = git.find(revision), old = git.find("refs/tags/" + names[0]);
  if (!target)
    die("Failed to resolve '" + revision + "' as a valid ref.");
  if (old && !options.has("force"))
    die("tag '" + names[0] + "' already exists");
  const std::optional<std::string> message = givenMessage(git, options);
  if (!message && options.has("annotate"))
    die("there is no editor here; give the message with -m or -F");
  git_oid id;
  check(message
            ? git_tag_create(&id, git.repo(), names[0].c_str(), target, git.signature("COMMITTER"), message->c_str(), 1)
            : git_tag_create_lightweight(&id, git.repo(), names[0].c_str(), target, 1));
  if (old && !git_oid_equal(&id, git_object_id(old)))
    git.print("Updated tag '", names[0], "' (was ", git.abbreviated(git_object_id(old)), ")\n");
  return 0;
}

} // namespace vshvm::git
