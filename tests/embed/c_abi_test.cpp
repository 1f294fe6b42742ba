#include "tests/embed/files_helpers.h"

#include <vshvm/vshvm.h>

#include <cstring>

namespace vshvm {
namespace {

template <class T> auto own(T *object, void (*release)(T *)) {
  return std::unique_ptr<T, void (*)(T *)>(object, release);
}
auto own(vshvm_session *session) { return own(session, vshvm_session_free); }
auto own(vshvm_result *result) { return own(result, vshvm_result_free); }

std::string textOf(vshvm_bytes bytes) { return {bytes.data, bytes.size}; }
std::string take(vshvm_bytes bytes) {
  std::string text = textOf(bytes);
  vshvm_bytes_free(bytes);
  return text;
}
std::string &asText(void *data) { return *static_cast<std::string *>(data); }

std::string outputOf(vshvm_session *session, std::string_view script, const vshvm_exec_options *options = nullptr) {
  const auto result = own(vshvm_exec(session, script.data(), script.size(), options));
  return result ? textOf(result->out) + textOf(result->err) : vshvm_last_error();
}

struct CAbi : testing::Test {
  const decltype(own(vshvm_sandbox_new(nullptr))) owned = own(vshvm_sandbox_new(nullptr));
  vshvm_session *const session = owned.get();
  vshvm_files *const files = vshvm_session_files(session);
  std::string seen;
  vshvm_bytes bytes{};
};

TEST_F(CAbi, OptionsOfACall) {
  const auto options = own(vshvm_exec_options_new(), vshvm_exec_options_free);
  vshvm_exec_options_set_input(options.get(), "a\0b", 3);
  vshvm_exec_options_add_argument(options.get(), "one");
  vshvm_exec_options_set_cwd(options.get(), "/tmp");
  vshvm_exec_options_set_env(options.get(), "V", "v");
  EXPECT_EQ(outputOf(session, "tr '\\0' -; echo $1 $V $PWD", options.get()), "a-bone v /tmp\n");
  EXPECT_NE(vshvm_exec_options_set_limit(options.get(), "time", "soon"), 0);
  EXPECT_TRUE(std::strstr(vshvm_last_error(), "soon"));
  vshvm_exec_options_set_limit(options.get(), "loop_iterations", "2");
  const auto note = [](void *data, int, const char *text, size_t size) { return asText(data).append(text, size), 0; };
  vshvm_exec_options_set_output(options.get(), note, &seen, nullptr);
  const auto script = own(vshvm_script_new("while echo x; do :; done", 24), vshvm_script_free);
  EXPECT_STREQ(own(vshvm_exec_script(session, script.get(), options.get()))->limit, "loop_iterations");
  EXPECT_TRUE(seen.starts_with("x\nx\n"));
}

TEST_F(CAbi, OptionsByName) {
  const auto policy = own(vshvm_policy_new(), vshvm_policy_free);
  EXPECT_EQ(vshvm_policy_set(policy.get(), R"({"denied_commands": ["ls"]})"), 0);
  EXPECT_NE(vshvm_policy_set(policy.get(), R"({"denied_commands": ["date"], "hidden": 1})"), 0);
  const auto options = own(vshvm_options_new(), vshvm_options_free);
  vshvm_options_set_policy(options.get(), policy.get());
  EXPECT_NE(vshvm_options_set(options.get(), "{"), 0);
  EXPECT_EQ(vshvm_options_set(options.get(), R"({"seed": 1, "start_time": 86400})"), 0);
  const auto sandbox = own(vshvm_sandbox_new(options.get()));
  const auto call = own(vshvm_exec_options_new(), vshvm_exec_options_free);
  vshvm_exec_options_set(call.get(), R"({"stdin": "a\n", "args": ["b"]})");
  EXPECT_EQ(outputOf(sandbox.get(), "cat; ls 2>&-; echo $? $1; date +%F", call.get()), "a\n126 b\n1970-01-02\n");
  EXPECT_FALSE(vshvm_session_new(session, nullptr, options.get()));
  EXPECT_TRUE(std::strstr(vshvm_last_error(), "no option 'seed'"));
}

TEST_F(CAbi, CallsAndJobs) {
  const auto call = own(vshvm_call_new(session, "sleep 1000", 10, nullptr), vshvm_call_free);
  EXPECT_FALSE(vshvm_call_run_for(call.get(), 1000));
  vshvm_call_cancel(call.get());
  EXPECT_STREQ(own(vshvm_call_finish(call.get()))->limit, "cancelled");
  outputOf(session, "sleep 1000 &");
  own(vshvm_kill(session, 1, 9));
  vshvm_jobs(
      session, [](void *data, const vshvm_job *job) { asText(data) = job->command + std::to_string(job->status); },
      &seen);
  EXPECT_EQ(seen, "sleep 1000137");
}

TEST_F(CAbi, FilesAndTheirErrors) {
  const int64_t second = 1'000'000'000;
  for (const int error : {vshvm_files_write(files, "d/a", "abcd", 4), vshvm_files_write_at(files, "d/a", 1, "X", 1),
                          vshvm_files_truncate(files, "d/a", 3), vshvm_files_append(files, "d/a", "!", 1),
                          vshvm_files_rename(files, "d/a", "d/b"), vshvm_files_symlink(files, "d/b", "s"),
                          vshvm_files_link(files, "d/b", "h"), vshvm_files_change_mode(files, "s", 0600),
                          vshvm_files_set_times(files, "s", nullptr, &second)})
    EXPECT_EQ(error, 0);
  vshvm_file_info info{};
  vshvm_files_stat(files, "s", 1, &info);
  EXPECT_EQ(std::tuple(info.kind, info.mode, info.size, info.links, info.modified),
            std::tuple(VSHVM_FILE, 0600U, 4U, 2U, second));
  vshvm_files_read_at(files, "h", 1, 9, &bytes);
  EXPECT_EQ(take(bytes), "Xc!");
  EXPECT_EQ(vshvm_files_remove(files, "d"), ENOTEMPTY);
  vshvm_files_remove_all(files, "d");
  EXPECT_EQ(vshvm_files_read(files, "s", &bytes), ENOENT);
  vshvm_files_list(
      files, ".", [](void *data, const char *name, int) { asText(data) += name; }, &seen);
  EXPECT_EQ(seen, "hs");
}

TEST_F(CAbi, LazyFilesBackEndsAndVolumes) {
  vshvm_files_add_lazy(
      files, "lazy", -1, [](void *, vshvm_reply *reply) { vshvm_reply_send(reply, "late\n", 5); }, nullptr, nullptr);
  vshvm_backend backend{sizeof backend};
  backend.stat = [](void *, const char *path, vshvm_file_info *info) {
    *info = {*path ? VSHVM_FILE : VSHVM_DIRECTORY, 0755, 1};
    return *path && std::strcmp(path, "z") != 0 ? ENOENT : 0;
  };
  backend.list = [](void *, const char *, vshvm_entry_visitor *visit, void *data) {
    return visit(data, "z", VSHVM_FILE), 0;
  };
  backend.read = [](void *, const char *, uint64_t, char *buffer, size_t *size) { return *buffer = 'z', *size = 1, 0; };
  vshvm_files_mount_backend(files, "/b", VSHVM_READ_ONLY, &backend, nullptr, nullptr);
  const TemporaryDirectory folder;
  for (const char *path : {"/v", "/w"})
    EXPECT_EQ(vshvm_files_mount_volume(files, path, (folder.path + "/volume:tag").c_str(), VSHVM_READ_WRITE), 0);
  EXPECT_EQ(outputOf(session, "cat lazy /b/* > /v/f"), "");
  EXPECT_EQ(outputOf(session, "cat /w/f"), "late\nz");
}

TEST_F(CAbi, ForksChangesAndSnapshots) {
  const auto before = own(vshvm_session_fork(session));
  outputOf(session, "x=1; echo a > f");
  vshvm_session_diff(
      session, before.get(), [](void *data, const char *path, int) { asText(data) += path; }, &seen);
  EXPECT_EQ(seen, "/home/user/f");
  vshvm_session_snapshot(session, &bytes);
  const std::string snapshot = take(bytes);
  EXPECT_EQ(outputOf(own(vshvm_sandbox_restore(snapshot.data(), snapshot.size(), nullptr)).get(), "echo $x; cat f"),
            "1\na\n");
  EXPECT_FALSE(vshvm_sandbox_restore(snapshot.data(), snapshot.size() - 1, nullptr));
}

TEST_F(CAbi, PoliciesAndTheReleaseOfCallbacks) {
  {
    const auto policy = own(vshvm_policy_new(), vshvm_policy_free);
    vshvm_policy_hide(policy.get(), "/etc");
    vshvm_policy_set_mode(policy.get(), "/tmp", "r");
    const auto hook = [](void *, const char *const *words) {
      return std::strcmp(words[0], "seq") == 0 ? "no counting" : nullptr;
    };
    vshvm_policy_set_hook(policy.get(), hook, &seen, [](void *data) { asText(data) += "released"; });
    const auto guest = own(vshvm_session_new(session, nullptr, nullptr));
    vshvm_session_restrict(guest.get(), policy.get());
    EXPECT_EQ(outputOf(guest.get(), "[ -e /etc ] || [ -w /tmp ] || echo narrowed"), "narrowed\n");
    EXPECT_NE(outputOf(guest.get(), "seq 1").find("no counting"), std::string::npos);
    EXPECT_EQ(outputOf(session, "seq 1"), "1\n");
    EXPECT_EQ(seen, "");
  }
  EXPECT_EQ(seen, "released");
}

} // namespace
} // namespace vshvm
