/* The C ABI, for other languages and for native plugins. It mirrors <vshvm/sandbox.h>, whose comments say what each
 * call does.
 *
 * Later releases only add to it: new functions, and new members at the end of structs that the library fills.
 * - A function that returns `int` gives 0, or else an errno code; one that returns a pointer gives NULL on failure.
 *   vshvm_last_error() then has the message. ECANCELED from a context means that its command has been ended.
 * - Arguments are copied. Each `_new` has a `_free`, which takes NULL too.
 * - A `vshvm_bytes *` argument receives bytes that are followed by a NUL. Give them to vshvm_bytes_free().
 * - A callback comes with `data` and a `release` function, which may be NULL. That is called once, on any thread, when
 *   the callback is no longer needed, even if the call that took it failed.
 * - Times are nanoseconds. */
#pragma once

#include <vshvm/export.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vshvm_options vshvm_options;
typedef struct vshvm_exec_options vshvm_exec_options;
typedef struct vshvm_policy vshvm_policy;
typedef struct vshvm_session vshvm_session;
typedef struct vshvm_script vshvm_script;
typedef struct vshvm_call vshvm_call;
typedef struct vshvm_files vshvm_files;
typedef struct vshvm_reply vshvm_reply;
typedef struct vshvm_command vshvm_command;
typedef struct vshvm_context vshvm_context;

typedef struct vshvm_bytes {
  const char *data;
  size_t size;
} vshvm_bytes;
typedef void vshvm_release(void *data);

VSHVM_API const char *vshvm_version(void);
/* Of the last call that failed on this thread. */
VSHVM_API const char *vshvm_last_error(void);
VSHVM_API void vshvm_bytes_free(vshvm_bytes bytes);

/* Policies. */

/* `words` ends with NULL. Returns NULL to let the command run, or else a reason that outlasts the callback. */
typedef const char *vshvm_command_hook(void *data, const char *const *words);

VSHVM_API vshvm_policy *vshvm_policy_new(void);
VSHVM_API void vshvm_policy_free(vshvm_policy *policy);
/* Any of its options, from a JSON object with the names of docs/options.md. The functions below each set one. */
VSHVM_API int vshvm_policy_set(vshvm_policy *policy, const char *json);
/* `mode` is "r", "rw" or "rwx". */
VSHVM_API int vshvm_policy_set_mode(vshvm_policy *policy, const char *path, const char *mode);
VSHVM_API int vshvm_policy_hide(vshvm_policy *policy, const char *path);
/* With NULL it adds no name, and so allows no program until one is named. */
VSHVM_API int vshvm_policy_allow_command(vshvm_policy *policy, const char *name);
VSHVM_API int vshvm_policy_deny_command(vshvm_policy *policy, const char *name);
VSHVM_API int vshvm_policy_set_hook(vshvm_policy *policy, vshvm_command_hook *hook, void *data, vshvm_release *release);
VSHVM_API int vshvm_policy_allow_url(vshvm_policy *policy, const char *prefix);
/* `methods` ends with NULL, and replaces GET and HEAD. */
VSHVM_API int vshvm_policy_set_methods(vshvm_policy *policy, const char *const *methods);
VSHVM_API int vshvm_policy_allow_private_host(vshvm_policy *policy, const char *host);
VSHVM_API int vshvm_policy_set_address(vshvm_policy *policy, const char *host, const char *address);
VSHVM_API int vshvm_policy_add_credential(vshvm_policy *policy, const char *prefix, const char *header,
                                          const char *value);
VSHVM_API int vshvm_policy_set_max_response(vshvm_policy *policy, uint64_t bytes);

/* Options of a sandbox or a session. NULL stands for the defaults. */

VSHVM_API vshvm_options *vshvm_options_new(void);
VSHVM_API void vshvm_options_free(vshvm_options *options);
/* As vshvm_policy_set. They go on top of what the functions below set, and are checked when they are used. */
VSHVM_API int vshvm_options_set(vshvm_options *options, const char *json);
/* As "time" and "2.5", or "memory" and "64M". */
VSHVM_API int vshvm_options_set_limit(vshvm_options *options, const char *name, const char *value);
VSHVM_API int vshvm_options_set_env(vshvm_options *options, const char *name, const char *value);
VSHVM_API int vshvm_options_set_cwd(vshvm_options *options, const char *path);
VSHVM_API int vshvm_options_set_policy(vshvm_options *options, const vshvm_policy *policy);
/* These are for a sandbox only. */
VSHVM_API int vshvm_options_add_profile(vshvm_options *options, const char *name, const vshvm_policy *policy);
VSHVM_API int vshvm_options_add_plugin(vshvm_options *options, const char *name_or_path); /* "sgrep" gives the model. */
VSHVM_API void vshvm_options_skip_sleeps(vshvm_options *options);
VSHVM_API void vshvm_options_set_seed(vshvm_options *options, uint64_t seed);

/* Sessions. A sandbox is its own first one. */

VSHVM_API vshvm_session *vshvm_sandbox_new(const vshvm_options *options);
VSHVM_API vshvm_session *vshvm_sandbox_restore(const char *snapshot, size_t size, const vshvm_options *options);
/* `profile` may be NULL. */
VSHVM_API vshvm_session *vshvm_session_new(vshvm_session *from, const char *profile, const vshvm_options *options);
VSHVM_API vshvm_session *vshvm_session_fork(vshvm_session *session);
VSHVM_API void vshvm_session_free(vshvm_session *session);
VSHVM_API int vshvm_session_restrict(vshvm_session *session, const vshvm_policy *policy);
VSHVM_API int vshvm_session_add_command(vshvm_session *session, const vshvm_command *command);
VSHVM_API int vshvm_session_load_plugin(vshvm_session *session, const char *path);
VSHVM_API int vshvm_session_snapshot(vshvm_session *session, vshvm_bytes *snapshot);

enum { VSHVM_ADDED, VSHVM_CHANGED, VSHVM_REMOVED };
typedef void vshvm_change_visitor(void *data, const char *path, int change);
VSHVM_API int vshvm_session_diff(vshvm_session *session, vshvm_session *before, vshvm_change_visitor *visit,
                                 void *data);
VSHVM_API int vshvm_session_patch(vshvm_session *session, vshvm_session *before, const char *root, vshvm_bytes *patch);
/* What a script would run and open, as the JSON of `vshvm analyze`. Nothing runs. */
VSHVM_API int vshvm_session_analyze(vshvm_session *session, const char *script, size_t size, vshvm_bytes *json);

/* Calls. */

typedef struct vshvm_result {
  vshvm_bytes out, err, combined; /* Each is followed by a NUL. */
  int status;
  const char *limit; /* NULL unless one ended the call. */
  const char *cwd;
  const char *const *environment; /* NAME=VALUE, ending with NULL. */
  int64_t time;
  uint64_t work, memory, processes;
  int used_host_programs; /* So it may not repeat under a seed. */
  /* What the script wanted that Linux has and the sandbox lacks, and what would provide it. Both end with NULL. */
  const char *const *unsupported, *const *hints;
} vshvm_result;
VSHVM_API void vshvm_result_free(vshvm_result *result);

enum { VSHVM_WANT_COMBINED = 1, VSHVM_WANT_ENVIRONMENT = 2, VSHVM_FINISH_JOBS = 4 };
/* `stream` is 1 or 2. Returns nonzero once nobody is reading. */
typedef int vshvm_output(void *data, int stream, const char *bytes, size_t size);

VSHVM_API vshvm_exec_options *vshvm_exec_options_new(void);
VSHVM_API void vshvm_exec_options_free(vshvm_exec_options *options);
/* As vshvm_options_set. */
VSHVM_API int vshvm_exec_options_set(vshvm_exec_options *options, const char *json);
/* It comes through a pipe, even if it is empty. Without this, standard input is /dev/null. */
VSHVM_API int vshvm_exec_options_set_input(vshvm_exec_options *options, const char *bytes, size_t size);
VSHVM_API int vshvm_exec_options_add_argument(vshvm_exec_options *options, const char *argument);
VSHVM_API int vshvm_exec_options_set_cwd(vshvm_exec_options *options, const char *path);
VSHVM_API int vshvm_exec_options_set_env(vshvm_exec_options *options, const char *name, const char *value);
/* The others stay as the session has them. */
VSHVM_API int vshvm_exec_options_set_limit(vshvm_exec_options *options, const char *name, const char *value);
VSHVM_API int vshvm_exec_options_set_output(vshvm_exec_options *options, vshvm_output *output, void *data,
                                            vshvm_release *release);
VSHVM_API void vshvm_exec_options_set_flags(vshvm_exec_options *options, unsigned flags);

VSHVM_API vshvm_result *vshvm_exec(vshvm_session *session, const char *script, size_t size,
                                   const vshvm_exec_options *options);
VSHVM_API void vshvm_cancel(vshvm_session *session);

VSHVM_API vshvm_script *vshvm_script_new(const char *text, size_t size);
VSHVM_API void vshvm_script_free(vshvm_script *script);
VSHVM_API vshvm_result *vshvm_exec_script(vshvm_session *session, const vshvm_script *script,
                                          const vshvm_exec_options *options);

VSHVM_API vshvm_call *vshvm_call_new(vshvm_session *session, const char *script, size_t size,
                                     const vshvm_exec_options *options);
VSHVM_API void vshvm_call_free(vshvm_call *call);
/* Nonzero once it has ended. */
VSHVM_API int vshvm_call_run_for(vshvm_call *call, int64_t duration);
VSHVM_API vshvm_result *vshvm_call_finish(vshvm_call *call);
VSHVM_API void vshvm_call_cancel(vshvm_call *call);

enum { VSHVM_JOB_RUNNING, VSHVM_JOB_STOPPED, VSHVM_JOB_ENDED };
typedef struct vshvm_job {
  int number, pid, state, status;
  const char *command;
} vshvm_job;
typedef void vshvm_job_visitor(void *data, const vshvm_job *job);
VSHVM_API int vshvm_jobs(vshvm_session *session, vshvm_job_visitor *visit, void *data);
VSHVM_API vshvm_result *vshvm_poll(vshvm_session *session, int64_t duration, const vshvm_exec_options *options);
VSHVM_API vshvm_result *vshvm_kill(vshvm_session *session, int job, int signal);

/* Files. A handle lasts as long as its session or context. */

enum { VSHVM_FILE, VSHVM_DIRECTORY, VSHVM_SYMLINK, VSHVM_FIFO, VSHVM_DEVICE, VSHVM_SOCKET };
/* Callers allocate this one, so it never grows. */
typedef struct vshvm_file_info {
  int kind;
  unsigned mode;
  uint64_t size, id, links;
  int64_t accessed, modified, changed;
} vshvm_file_info;
typedef void vshvm_entry_visitor(void *data, const char *name, int kind);

VSHVM_API vshvm_files *vshvm_session_files(vshvm_session *session);
VSHVM_API int vshvm_files_read(vshvm_files *files, const char *path, vshvm_bytes *bytes);
VSHVM_API int vshvm_files_read_at(vshvm_files *files, const char *path, uint64_t offset, uint64_t size,
                                  vshvm_bytes *bytes);
VSHVM_API int vshvm_files_write(vshvm_files *files, const char *path, const char *bytes, size_t size);
VSHVM_API int vshvm_files_write_at(vshvm_files *files, const char *path, uint64_t offset, const char *bytes,
                                   size_t size);
VSHVM_API int vshvm_files_append(vshvm_files *files, const char *path, const char *bytes, size_t size);
VSHVM_API int vshvm_files_truncate(vshvm_files *files, const char *path, uint64_t size);
VSHVM_API int vshvm_files_stat(vshvm_files *files, const char *path, int follows_link, vshvm_file_info *info);
VSHVM_API int vshvm_files_list(vshvm_files *files, const char *path, vshvm_entry_visitor *visit, void *data);
VSHVM_API int vshvm_files_read_link(vshvm_files *files, const char *path, vshvm_bytes *target);
VSHVM_API int vshvm_files_real_path(vshvm_files *files, const char *path, vshvm_bytes *real);
VSHVM_API int vshvm_files_make_directory(vshvm_files *files, const char *path);
VSHVM_API int vshvm_files_remove(vshvm_files *files, const char *path);
VSHVM_API int vshvm_files_remove_all(vshvm_files *files, const char *path);
VSHVM_API int vshvm_files_rename(vshvm_files *files, const char *from, const char *to);
VSHVM_API int vshvm_files_symlink(vshvm_files *files, const char *target, const char *path);
VSHVM_API int vshvm_files_link(vshvm_files *files, const char *existing, const char *path);
VSHVM_API int vshvm_files_change_mode(vshvm_files *files, const char *path, unsigned mode);
/* A NULL time stays as it is. */
VSHVM_API int vshvm_files_set_times(vshvm_files *files, const char *path, const int64_t *accessed,
                                    const int64_t *modified);

/* Answer exactly once, now or later, on any thread. That frees the reply. */
typedef void vshvm_fetch(void *data, vshvm_reply *reply);
VSHVM_API void vshvm_reply_send(vshvm_reply *reply, const char *bytes, size_t size);
VSHVM_API void vshvm_reply_fail(vshvm_reply *reply, int code);
/* `size` is negative if it is not known. */
VSHVM_API int vshvm_files_add_lazy(vshvm_files *files, const char *path, int64_t size, vshvm_fetch *fetch, void *data,
                                   vshvm_release *release);

/* As FileBackend in <vshvm/files.h>. Each gives 0 or an errno code, and all but the first three may be NULL. */
typedef struct vshvm_backend {
  size_t size; /* sizeof(vshvm_backend) */
  int (*stat)(void *data, const char *path, vshvm_file_info *info);
  int (*list)(void *data, const char *path, vshvm_entry_visitor *visit, void *visit_data);
  /* `size` is the buffer's on the way in, and what was read on the way out. */
  int (*read)(void *data, const char *path, uint64_t offset, char *buffer, size_t *size);
  int (*read_link)(void *data, const char *path, char *buffer, size_t *size);
  int (*create_file)(void *data, const char *path, unsigned mode);
  int (*make_directory)(void *data, const char *path, unsigned mode);
  int (*symlink)(void *data, const char *target, const char *path);
  int (*link)(void *data, const char *existing, const char *path);
  int (*write)(void *data, const char *path, uint64_t offset, const char *bytes, size_t size);
  int (*truncate)(void *data, const char *path, uint64_t size);
  int (*remove)(void *data, const char *path);
  int (*rename)(void *data, const char *from, const char *to);
  int (*change_mode)(void *data, const char *path, unsigned mode);
  int (*set_times)(void *data, const char *path, const int64_t *accessed, const int64_t *modified);
  int (*begin)(void *data);
  int (*commit)(void *data);
} vshvm_backend;

enum { VSHVM_OVERLAY, VSHVM_READ_ONLY, VSHVM_READ_WRITE };
/* With a NULL `host_path`, it is an empty file system in memory. */
VSHVM_API int vshvm_files_mount(vshvm_files *files, const char *path, const char *host_path, int mode);
/* `volume` is FILE[:TAG], and is made if it is missing. */
VSHVM_API int vshvm_files_mount_volume(vshvm_files *files, const char *path, const char *volume, int mode);
VSHVM_API int vshvm_files_mount_backend(vshvm_files *files, const char *path, int mode, const vshvm_backend *backend,
                                        void *data, vshvm_release *release);

/* Host commands. */

typedef int vshvm_command_main(void *data, vshvm_context *context);

/* `run` may be NULL if there will be subcommands. */
VSHVM_API vshvm_command *vshvm_command_new(const char *name, const char *usage, const char *summary,
                                           vshvm_command_main *run, void *data, vshvm_release *release);
VSHVM_API void vshvm_command_free(vshvm_command *command);
/* `letter` may be 0, and `name` and `argument` empty. */
VSHVM_API int vshvm_command_add_option(vshvm_command *command, char letter, const char *name, const char *argument,
                                       const char *help);
VSHVM_API int vshvm_command_add_subcommand(vshvm_command *command, const vshvm_command *subcommand);

typedef struct vshvm_pair {
  const char *name, *value;
} vshvm_pair;
typedef struct vshvm_credential {
  const char *prefix, *header, *value;
} vshvm_credential;
/* Each list ends with a NULL, or with an item whose first member is NULL. */
typedef struct vshvm_network_policy {
  const char *const *prefixes, *const *methods, *const *private_hosts;
  const vshvm_pair *addresses;
  const vshvm_credential *credentials;
  uint64_t max_response;
} vshvm_network_policy;
typedef struct vshvm_invocation {
  const char *const *arguments, *const *operands;
  const vshvm_pair *options, *environment;
  const char *cwd;
  const vshvm_network_policy *const *network_policies;
} vshvm_invocation;

/* A context, and all that it points to, lasts until the command's function returns. */
VSHVM_API const vshvm_invocation *vshvm_context_invocation(vshvm_context *context);
VSHVM_API vshvm_files *vshvm_context_files(vshvm_context *context);
/* Whatever is at hand, after waiting for some. No bytes at the end. */
VSHVM_API int vshvm_context_read(vshvm_context *context, vshvm_bytes *bytes);
VSHVM_API int vshvm_context_read_all(vshvm_context *context, vshvm_bytes *bytes);
VSHVM_API int vshvm_context_write(vshvm_context *context, int stream, const char *bytes, size_t size);
VSHVM_API int vshvm_context_sleep(vshvm_context *context, int64_t duration);
VSHVM_API int vshvm_context_has_ended(vshvm_context *context);
/* `words` ends with NULL. Of the options, the input, directory and environment apply. */
VSHVM_API vshvm_result *vshvm_context_run(vshvm_context *context, const char *const *words,
                                          const vshvm_exec_options *options);
VSHVM_API vshvm_result *vshvm_context_exec(vshvm_context *context, const char *script, size_t size,
                                           const vshvm_exec_options *options);

/* As CommandContext::charge. */
VSHVM_API int vshvm_context_charge(vshvm_context *context, int64_t memory, uint64_t work);

/* For a command that gives a library or a guest program its system calls. These work on the command's own process, as
 * their POSIX namesakes do: descriptors 0 to 2 are its standard streams, and all are closed when it ends. */

enum {
  VSHVM_OPEN_READ = 1,
  VSHVM_OPEN_WRITE = 2,
  VSHVM_OPEN_CREATE = 4,
  VSHVM_OPEN_TRUNCATE = 8,
  VSHVM_OPEN_APPEND = 16,
  VSHVM_OPEN_EXCLUSIVE = 32
};
enum { VSHVM_UNLOCKED, VSHVM_LOCK_SHARED, VSHVM_LOCK_EXCLUSIVE, VSHVM_LOCK_FCNTL = 4 };

VSHVM_API int vshvm_fd_open(vshvm_context *context, const char *path, unsigned flags, unsigned mode, int *descriptor);
VSHVM_API int vshvm_fd_duplicate(vshvm_context *context, int descriptor, int *copy);
VSHVM_API int vshvm_fd_close(vshvm_context *context, int descriptor);
/* With a negative `offset`, these two use the descriptor's own and move it on. `size` is the buffer's on the way in,
 * and what was read on the way out. */
VSHVM_API int vshvm_fd_read(vshvm_context *context, int descriptor, int64_t offset, char *buffer, size_t *size);
VSHVM_API int vshvm_fd_write(vshvm_context *context, int descriptor, int64_t offset, const char *bytes, size_t size);
/* `whence` is 0 for the start, 1 for the present place and 2 for the end. */
VSHVM_API int vshvm_fd_seek(vshvm_context *context, int descriptor, int64_t offset, int whence, uint64_t *place);
VSHVM_API int vshvm_fd_truncate(vshvm_context *context, int descriptor, uint64_t size);
VSHVM_API int vshvm_fd_stat(vshvm_context *context, int descriptor, vshvm_file_info *info);
/* A NULL time stays as it is. */
VSHVM_API int vshvm_fd_set_times(vshvm_context *context, int descriptor, const int64_t *accessed,
                                 const int64_t *modified);
VSHVM_API int vshvm_fd_set_append(vshvm_context *context, int descriptor, int appends);
/* Where the file is now. ENOENT if no path leads to it. */
VSHVM_API int vshvm_fd_path(vshvm_context *context, int descriptor, vshvm_bytes *path);
/* The lock that `flock` takes, or with VSHVM_LOCK_FCNTL added, the separate one that databases take. Both are on the
   whole file. EAGAIN if another's is in the way, and the descriptor then keeps the one that it had. */
VSHVM_API int vshvm_fd_lock(vshvm_context *context, int descriptor, int lock);
/* ENOTTY unless it is a terminal. */
VSHVM_API int vshvm_fd_check_terminal(vshvm_context *context, int descriptor);
VSHVM_API int vshvm_context_stat(vshvm_context *context, const char *path, int follows_link, vshvm_file_info *info);
VSHVM_API int vshvm_context_set_times(vshvm_context *context, const char *path, int follows_link,
                                      const int64_t *accessed, const int64_t *modified);
/* As readdir: `.` and `..` come first, and `id` is that of vshvm_file_info. */
typedef void vshvm_numbered_entry_visitor(void *data, const char *name, int kind, uint64_t id);
VSHVM_API int vshvm_context_list(vshvm_context *context, const char *path, vshvm_numbered_entry_visitor *visit,
                                 void *data);
/* `permissions` adds up 4 to read, 2 to write and 1 to execute. */
VSHVM_API int vshvm_context_access(vshvm_context *context, const char *path, unsigned permissions);
VSHVM_API int vshvm_context_make_directory(vshvm_context *context, const char *path, unsigned mode);
VSHVM_API int vshvm_context_remove(vshvm_context *context, const char *path, int is_directory);
/* The sandbox's clock and its source of randomness, which follow its seed. */
VSHVM_API int vshvm_context_now(vshvm_context *context, int64_t *time);
VSHVM_API int vshvm_context_random(vshvm_context *context, char *buffer, size_t size);

/* Plugins. A plugin is a shared library that defines vshvm_plugin_init, and links no vshvm library: the program that
 * loads it supplies these functions. */

typedef struct vshvm_plugin vshvm_plugin;
/* Adds the plugin's commands. Returns NULL, or why it cannot work. */
VSHVM_API const char *vshvm_plugin_init(vshvm_plugin *plugin);
/* The host directory with the files that `vshvm plugin install` fetched for it. Empty if it was not installed. */
VSHVM_API const char *vshvm_plugin_folder(vshvm_plugin *plugin);
VSHVM_API int vshvm_plugin_add_command(vshvm_plugin *plugin, const vshvm_command *command);

#ifdef __cplusplus
}
#endif
