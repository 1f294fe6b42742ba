#include "embed/c/handles.h"

#include "host/json_writer.h"

#include <cstring>

namespace vshvm::c {
namespace {

constinit thread_local char lastError[1024];

struct OwnedResult : vshvm_result {
  explicit OwnedResult(ExecResult given)
      : vshvm_result{}, result(std::move(given)), hintTexts(hintsFor(result.missing, result.unsupported)),
        hintPointers(pointersTo(hintTexts)), unsupportedPointers(pointersTo(result.unsupported)) {
    for (const auto &[name, value] : result.environment)
      assignments.emplace_back(name).append("=").append(value);
    pointers = pointersTo(assignments);
    const auto bytesOf = [](const std::string &text) { return vshvm_bytes{text.c_str(), text.size()}; };
    static_cast<vshvm_result &>(*this) = {bytesOf(result.out),
                                          bytesOf(result.err),
                                          bytesOf(result.combined),
                                          result.status,
                                          result.limit.empty() ? nullptr : result.limit.data(),
                                          result.cwd.c_str(),
                                          pointers.data(),
                                          result.usage.time.count(),
                                          result.usage.work,
                                          result.usage.memory,
                                          result.usage.processes,
                                          result.usedHostPrograms,
                                          unsupportedPointers.data(),
                                          hintPointers.data()};
  }

  const ExecResult result;
  const std::vector<std::string> hintTexts;
  const std::vector<const char *> hintPointers, unsupportedPointers;
  std::vector<std::string> assignments;
  std::vector<const char *> pointers;
};

} // namespace

int fail(int code, std::string_view message) noexcept {
  lastError[message.copy(lastError, sizeof lastError - 1)] = '\0';
  return code;
}

int attempt(llvm::function_ref<void()> action) noexcept {
  try {
    action();
    return 0;
  } catch (const FileError &error) {
    return fail(error.code(), error.what());
  } catch (const CommandEnded &error) {
    return fail(ECANCELED, error.what());
  } catch (const std::bad_alloc &) {
    return fail(ENOMEM, "the host is out of memory");
  } catch (const std::exception &error) {
    return fail(EINVAL, error.what());
  } catch (...) {
    return fail(EINVAL, "a callback threw an exception");
  }
}

std::shared_ptr<void> own(void *data, vshvm_release *release) {
  return {data, [release](void *held) {
            if (release)
              release(held);
          }};
}

// NOLINTBEGIN(bugprone-unhandled-exception-at-new): attempt() catches it.
int giveBytes(vshvm_bytes *bytes, llvm::function_ref<std::string()> maker) noexcept {
  *bytes = {};
  return attempt([&] {
    const std::string text = maker();
    *bytes = {static_cast<char *>(std::memcpy(new char[text.size() + 1], text.c_str(), text.size() + 1)), text.size()};
  });
}

vshvm_result *giveResult(llvm::function_ref<ExecResult()> maker) noexcept {
  return make([&] { return new OwnedResult(maker()); });
}
// NOLINTEND(bugprone-unhandled-exception-at-new)

void KeptOptions::add(std::string json) {
  std::list<Parsed> added(1); // Where it cannot move, since the document points into the text.
  Parsed &parsed = added.front();
  parsed.text = std::move(json);
  parsed.root = &parsed.document.parse(parsed.text);
  parsed_.splice(parsed_.end(), added);
}

void KeptOptions::addLimit(const char *name, const char *value) {
  Limits().set(name, value);
  add(jsonObject("limits", RawJson{jsonObject(name, value)}));
}

std::vector<std::string> textsOf(const char *const *pointers) {
  std::vector<std::string> texts;
  for (; *pointers; ++pointers)
    texts.emplace_back(*pointers);
  return texts;
}

} // namespace vshvm::c

const char *vshvm_version() { return vshvm::version().data(); }
const char *vshvm_last_error() { return vshvm::c::lastError; }
void vshvm_bytes_free(vshvm_bytes bytes) { delete[] bytes.data; }
void vshvm_result_free(vshvm_result *result) { delete static_cast<vshvm::c::OwnedResult *>(result); }
