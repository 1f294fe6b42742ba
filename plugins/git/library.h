// libgit2, as C++ likes to use it.
#pragma once

#include "plugins/common/heap.h"

#include <git2.h>

#include <optional>
#include <utility>

namespace vshvm::git {

using plugin::Heap;
using Words = std::vector<std::string>;

inline constexpr int kFatalStatus = 128, kUsageStatus = 129;

[[noreturn]] inline void die(const std::string &message) { throw plugin::Exit{kFatalStatus, "fatal: " + message}; }
[[noreturn]] inline void fail(const std::string &message) { throw plugin::Exit{1, "error: " + message}; }

inline int check(int code) {
  if (code < 0)
    die(git_error_last() ? git_error_last()->message : "unknown error");
  return code;
}

#define VSHVM_RELEASE(type)                                                                                            \
  inline void release(git_##type *object) { git_##type##_free(object); }
VSHVM_RELEASE(annotated_commit)
VSHVM_RELEASE(blame)
VSHVM_RELEASE(blob)
VSHVM_RELEASE(commit)
VSHVM_RELEASE(config)
VSHVM_RELEASE(config_iterator)
VSHVM_RELEASE(diff)
VSHVM_RELEASE(index)
VSHVM_RELEASE(object)
VSHVM_RELEASE(odb)
VSHVM_RELEASE(odb_object)
VSHVM_RELEASE(patch)
VSHVM_RELEASE(pathspec)
VSHVM_RELEASE(reference)
VSHVM_RELEASE(reflog)
VSHVM_RELEASE(remote)
VSHVM_RELEASE(revwalk)
VSHVM_RELEASE(signature)
VSHVM_RELEASE(tag)
VSHVM_RELEASE(tree)
VSHVM_RELEASE(tree_entry)
#undef VSHVM_RELEASE
inline void release(git_repository *) {} // It lasts as long as the heap.

template <class T> class Owned {
public:
  Owned() = default;
  explicit Owned(T *object) : object_(object) {}
  Owned(Owned &&other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Owned &operator=(Owned &&other) noexcept { return std::swap(object_, other.object_), *this; }
  // An exception may have left the library half way through something.
  ~Owned() {
    if (!std::uncaught_exceptions())
      plugin::Watchdog::release<T, void>(release, object_);
  }

  operator T *() const { return object_; }
  T *operator->() const { return object_; }
  // Commits, trees, blobs and tags are objects.
  template <class Other> Other *as() const { return reinterpret_cast<Other *>(object_); }

private:
  T *object_ = nullptr;
};

using Commit = Owned<git_commit>;
using Tree = Owned<git_tree>;
using Diff = Owned<git_diff>;

inline const char *pass(const std::string &text) { return text.c_str(); }
template <class T> const T &pass(const T &value) { return value; }

// Calls a function whose first argument receives an object. Null if it fails.
template <class T, class... Parameters, class... Arguments>
Owned<T> attempt(int (*function)(T **, Parameters...), const Arguments &...arguments) {
  T *object = nullptr;
  return Owned<T>(function(&object, pass(arguments)...) < 0 ? nullptr : object);
}

// The same, where failure is fatal.
template <class T, class... Parameters, class... Arguments>
Owned<T> make(int (*function)(T **, Parameters...), const Arguments &...arguments) {
  T *object = nullptr;
  check(function(&object, pass(arguments)...));
  return Owned<T>(object);
}

// The same for text. Empty if it fails.
template <class... Parameters, class... Arguments>
std::string textFrom(int (*function)(git_buf *, Parameters...), const Arguments &...arguments) {
  git_buf buffer{};
  std::string text =
      function(&buffer, pass(arguments)...) < 0 || !buffer.ptr ? "" : std::string(buffer.ptr, buffer.size);
  git_buf_dispose(&buffer);
  return text;
}

// The words must outlast it.
class WordArray : public git_strarray {
public:
  explicit WordArray(const Words &words) : git_strarray{} {
    for (const std::string &word : words)
      pointers_.push_back(const_cast<char *>(word.c_str()));
    strings = pointers_.data();
    count = pointers_.size();
  }
  WordArray(const WordArray &) = delete;

private:
  std::vector<char *> pointers_;
};

inline std::string hexOf(const git_oid *id) {
  char hex[GIT_OID_HEXSZ + 1];
  return git_oid_tostr(hex, sizeof hex, id);
}
inline std::string idOf(const git_commit *commit) { return hexOf(git_commit_id(commit)); }
inline Tree treeOf(const git_commit *commit) { return commit ? make(git_commit_tree, commit) : Tree(); }
inline Commit parentOf(const git_commit *commit, unsigned index = 0) {
  return attempt(git_commit_parent, commit, index);
}
inline std::string subjectOf(git_commit *commit) {
  const char *subject = git_commit_summary(commit);
  return subject ? subject : "";
}
inline std::string_view contentOf(const git_blob *blob) {
  return {static_cast<const char *>(git_blob_rawcontent(blob)), static_cast<size_t>(git_blob_rawsize(blob))};
}

} // namespace vshvm::git
