/* A native plugin, for `vshvm run --plugin ./greet.so -c 'greet --loud you'`. */
#include <vshvm/vshvm.h>

#include <string.h>

static int say(vshvm_context *context, const char *text) { return vshvm_context_write(context, 1, text, strlen(text)); }

static int greet(void *data, vshvm_context *context) {
  const vshvm_invocation *call = vshvm_context_invocation(context);
  (void)data;
  for (const char *const *name = call->operands; *name; ++name)
    if (say(context, "hello, ") || say(context, *name) || say(context, call->options[0].name ? "!\n" : "\n"))
      return 1;
  return 0;
}

const char *vshvm_plugin_init(vshvm_plugin *plugin) {
  vshvm_command *command = vshvm_command_new("greet", "[OPTION]... NAME...", "Greet each NAME.", greet, NULL, NULL);
  const int failed = !command || vshvm_command_add_option(command, 'l', "loud", "", "with feeling") ||
                     vshvm_plugin_add_command(plugin, command);
  vshvm_command_free(command);
  return failed ? vshvm_last_error() : NULL;
}
