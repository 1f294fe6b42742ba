// What is behind the C ABI's handles, and how exceptions become its codes.
#pragma once

#include "embed/options/given_json.h"
#include "embed/options/reader.h"

#include <vshvm/vshvm.h>

#include <list>

namespace vshvm::c {

// Options that are kept as they were given, since what they mean depends on the session that they are used with.
class KeptOptions {
public:
  void add(std::string json);
  void addLimit(const char *name, const char *value);

  template <class Options> void applyTo(Options &options, const Session *session) const {
    for (const Parsed &each : parsed_)
      OptionReader(options::kC, "the JSON", session).readOptions(options, GivenJson(*each.root));
  }

private:
  struct Parsed {
    std::string text;
    JsonDocument document;
    const JsonNode *root;
  };
  std::list<Parsed> parsed_;
};

} // namespace vshvm::c

// NOLINTBEGIN(readability-identifier-naming)
struct vshvm_policy {
  vshvm::Policy policy;
};

struct vshvm_options {
  vshvm::SandboxRequest sandbox;
  vshvm::c::KeptOptions kept;
};

struct vshvm_exec_options {
  vshvm::ExecOptions fixed; // All but what follows.
  std::optional<std::string> input;
  std::vector<std::string> arguments;
  vshvm::c::KeptOptions kept;
};

struct vshvm_files {
  vshvm::FileTree tree;
};

struct vshvm_session {
  explicit vshvm_session(vshvm::Session made) : session(std::move(made)), files{session.files()} {}

  vshvm::Session session;
  vshvm_files files;
};

struct vshvm_command {
  vshvm::HostCommand command;
};
// NOLINTEND(readability-identifier-naming)

namespace vshvm::c {

// Makes the message the thread's last error, and returns the code.
int fail(int code, std::string_view message) noexcept;
// 0, or the code for what the action threw, whose message becomes the thread's last error.
int attempt(llvm::function_ref<void()> action) noexcept;

// Null if it throws.
template <class Make> auto make(Make maker) noexcept {
  decltype(maker()) made = nullptr;
  attempt([&] { made = maker(); });
  return made;
}

// Releases a callback's data when the last copy goes.
std::shared_ptr<void> own(void *data, vshvm_release *release);
int giveBytes(vshvm_bytes *bytes, llvm::function_ref<std::string()> maker) noexcept;
vshvm_result *giveResult(llvm::function_ref<ExecResult()> maker) noexcept;
const CommandContext &contextOf(vshvm_context *context);
vshvm_file_info infoOf(const FileInfo &file);
// It points into the handle, which may be null.
ExecOptions execOptionsOf(const vshvm_exec_options *options, const Session *session);

// Texts as an array that ends with NULL. They must outlast it.
template <class Texts> std::vector<const char *> pointersTo(const Texts &texts) {
  std::vector<const char *> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string &text : texts)
    pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> textsOf(const char *const *pointers);

} // namespace vshvm::c
