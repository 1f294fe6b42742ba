#include "evaluation/images/copying.h"

#include "host/file_mode.h"
#include "host/text.h"

#include <algorithm>
#include <filesystem>

namespace vshvm::images {
namespace {

constexpr size_t kMostMatches = 50'000;

std::string lastNameOf(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

// Those that exist, as they were named, in order.
std::vector<std::string> findSources(const CopySource &source, const std::string &pattern) {
  std::vector<std::string> paths{""};
  // `..` stops at the top, as for a root.
  for (const std::filesystem::path &part : std::filesystem::path('/' + pattern).lexically_normal().relative_path()) {
    const std::string name = part;
    std::vector<std::string> longer;
    for (const std::string &path : paths) {
      if (name.find_first_of("*?[") == kNotFound)
        longer.push_back(name.empty() ? path : joinAll(path, '/', name));
      else if (const std::optional<cases::Folder> directory = source.folder.subfolder(path))
        for (const FileEntry &entry : directory->files.list(directory->root))
          if (matchesName(name, entry.name))
            longer.push_back(joinAll(path, '/', entry.name));
      if (longer.size() > kMostMatches) // Links can lead round in circles.
        throw SandboxError(joinAll("'", pattern, "' matches more than ", formatCount(kMostMatches), " paths"));
    }
    paths = std::move(longer);
  }
  std::erase_if(paths, [&](const std::string &path) {
    if (!source.folder.find(path))
      return true;
    return source.folder.subfolder(path) ? source.ignored.ignoresWholly(path) : source.ignored.ignores(path);
  });
  return paths;
}

// A name of /etc/passwd or /etc/group, or a number.
uint32_t numberOfAccount(const FileTree &files, std::string_view table, std::string_view name) {
  std::optional<int64_t> number = parseInteger(name);
  const std::string text = files.read(table);
  for (const std::string_view line : splitAll(text, '\n'))
    if (const std::vector<std::string_view> fields = splitAll(line, ':'); fields.size() > 2 && fields[0] == name)
      number = parseInteger(fields[2]);
  if (!number || *number < 0 || *number >= UINT32_MAX)
    throw SandboxError(joinAll("--chown names '", name, "', which is not in ", table));
  return static_cast<uint32_t>(*number);
}

// Without a group, the user's number is the group's too.
FileOwner parseOwner(const FileTree &files, std::string_view text) {
  const size_t colon = text.find(':');
  const uint32_t user = numberOfAccount(files, "/etc/passwd", text.substr(0, colon));
  return {user, colon == kNotFound ? user : numberOfAccount(files, "/etc/group", text.substr(colon + 1))};
}

unsigned parseMode(std::string_view digits) {
  const std::optional<unsigned> mode = parseOctalMode(digits);
  if (!mode)
    throw BuildError(joinAll("--chmod takes only an octal mode, not '", digits, "'"), {"COPY --chmod"});
  return *mode;
}

class Copier {
public:
  Copier(Stage &stage, const CopySource &source, const CopyRequest &request, const BuildOptions &options)
      : stage_(stage), files_(stage.sandbox.files()), source_(source), request_(request), options_(options),
        destination_(stage.absolute(request.destination)) {
    const size_t rootLength = source.folder.root.size();
    copy_.keepsOwners = source.keepsOwners;
    copy_.isLeftOut = [&source, rootLength](std::string_view path) {
      return source.ignored.ignores(path.substr(rootLength));
    };
    copy_.isAllLeftOut = [&source, rootLength](std::string_view path) {
      return source.ignored.ignoresWholly(path.substr(rootLength));
    };
    if (request.owner)
      copy_.owner = parseOwner(files_, *request.owner);
    if (request.mode)
      copy_.mode = parseMode(*request.mode);
  }

  void copyAll() {
    for (const std::string &pattern : request_.patterns) {
      if (request_.isAdd && (pattern.starts_with("http://") || pattern.starts_with("https://")))
        fetch(pattern);
      else
        copyMatches(pattern);
    }
    for (const auto &[name, text] : request_.texts) {
      const std::string path = placeFor(name);
      files_.write(path, text);
      setAttributes(path, 0644);
    }
  }

private:
  // The directories that it makes belong to the owner too.
  void makeDirectory(const std::filesystem::path &path) const {
    std::filesystem::path above;
    for (const std::filesystem::path &part : path) {
      above /= part;
      if (files_.exists(above.native()))
        continue;
      files_.makeDirectory(above.native());
      if (copy_.owner)
        files_.changeOwner(above.native(), *copy_.owner);
    }
  }

  // Where a file of that name goes.
  std::string placeFor(std::string_view name) const {
    const bool isDirectory = destination_.ends_with('/') ||
                             (files_.exists(destination_) && files_.stat(destination_).kind == FileKind::Directory);
    if (!isDirectory && request_.patterns.size() + request_.texts.size() > 1)
      throw SandboxError("with several sources, the destination must end in /");
    std::filesystem::path place = destination_;
    if (isDirectory)
      place /= name;
    makeDirectory(place.parent_path());
    return place;
  }

  void setAttributes(const std::string &path, unsigned usualMode) const {
    files_.changeOwner(path, copy_.owner.value_or(FileOwner{0, 0}));
    files_.changeMode(path, copy_.mode.value_or(usualMode));
  }

  void runAsRoot(const std::vector<std::string> &words) { stage_.run(words, options_, /*asRoot=*/true); }

  void fetch(const std::string &url) {
    if (contains(url, ".git#") || url.ends_with(".git"))
      throw BuildError("ADD cannot clone a repository", {"ADD of a repository"});
    const std::string path = placeFor(lastNameOf(url.substr(0, url.find_first_of("?#"))));
    runAsRoot({"curl", "-fsSL", "-o", path, url});
    setAttributes(path, 0600);
  }

  void copyMatches(const std::string &pattern) {
    const std::vector<std::string> paths = findSources(source_, pattern);
    if (paths.empty() && pattern.find_first_of("*?[") == kNotFound)
      throw SandboxError(joinAll("'", pattern, "' is not in ", source_.keepsOwners ? "that stage" : "the context"));
    for (const std::string &path : paths) {
      const std::string from = source_.folder.find(path).value_or("");
      if (source_.folder.files.stat(from).kind == FileKind::Directory) {
        makeDirectory(destination_);
        cases::copyTree(source_.folder.files, from, files_, destination_, copy_);
      } else if (!request_.isAdd || !unpack(from)) {
        cases::copyTree(source_.folder.files, from, files_, placeFor(lastNameOf(path)), copy_);
      }
    }
  }

  // False if it is no tar archive. Its contents decide that, and not its name.
  bool unpack(const std::string &from) {
    const std::string archive = "/tmp/.archive-to-add";
    cases::copyTree(source_.folder.files, from, files_, archive);
    const ExecResult listing = stage_.sandbox.exec(R"(tar -tf "$1" 2>/dev/null | head -1)", {.arguments = {archive}});
    const bool isArchive = !listing.out.empty();
    if (isArchive) {
      makeDirectory(destination_);
      runAsRoot({"tar", "-xf", archive, "-C", destination_});
    }
    files_.remove(archive);
    return isArchive;
  }

  Stage &stage_;
  const FileTree files_;
  const CopySource &source_;
  const CopyRequest &request_;
  const BuildOptions &options_;
  const std::string destination_;
  cases::CopyOptions copy_;
};

} // namespace

void copyIntoStage(Stage &stage, const CopySource &source, const CopyRequest &request, const BuildOptions &options) {
  Copier(stage, source, request, options).copyAll();
}

} // namespace vshvm::images
