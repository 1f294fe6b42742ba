/* Runs a script in a sandbox, saves its state, and goes on from there in another. */
#include <vshvm/vshvm.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int succeeded) {
  if (!succeeded) {
    fprintf(stderr, "%s\n", vshvm_last_error());
    exit(1);
  }
}

static void run(vshvm_session *session, const char *script) {
  vshvm_result *result = vshvm_exec(session, script, strlen(script), NULL);
  require(result != NULL);
  printf("%s[%s]\n", result->out.data, result->limit ? result->limit : "done");
  vshvm_result_free(result);
}

int main(void) {
  vshvm_options *options = vshvm_options_new();
  require(options && vshvm_options_set_limit(options, "time", "0.5") == 0);
  vshvm_session *first = vshvm_sandbox_new(options);
  require(first && vshvm_files_write(vshvm_session_files(first), "n", "1\n2\n", 4) == 0);
  run(first, "sum=$(paste -sd+ n | bc); while :; do :; done");

  vshvm_bytes snapshot;
  require(vshvm_session_snapshot(first, &snapshot) == 0);
  vshvm_session *second = vshvm_sandbox_restore(snapshot.data, snapshot.size, options);
  require(second != NULL);
  run(second, "echo $sum");

  vshvm_bytes_free(snapshot);
  vshvm_session_free(second);
  vshvm_session_free(first);
  vshvm_options_free(options);
  return 0;
}
