// Natives that reach the command: its inputs, environment, standard error and exit.
#include "coreutils/jq/builtins/builtins.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "coreutils/jq/scope.h"
#include "vm/kernel/process.h"

namespace vshvm::jq {
namespace {

Value environment(NativeCall call) {
  if (call.host.environment.isNull()) {
    Value variables = Value::object();
    for (const Environment::Entry &entry : call.host.proc.environment->entries)
      variables.place(Value::fromBytes(entry.name)) = Value::fromBytes(entry.value);
    call.host.environment = std::move(variables);
  }
  return call.host.environment;
}

Value input(NativeCall call) {
  Value next;
  return call.host.nextInput(next) ? next : raise("break");
}

// An array of the next input, or an empty one.
Value optionalInput(NativeCall call) {
  Value next;
  if (!call.host.nextInput(next))
    return Value::array();
  return next.isError() ? next : Value::arrayOf(std::move(next));
}

Value debug(NativeCall call) {
  call.host.writeError(toJson(Value::arrayOf("DEBUG:", call.input)) += '\n');
  return call.input.take();
}

Value printToStderr(NativeCall call) {
  call.host.writeError(toText(call.input).text());
  return call.input.take();
}

Value halt(NativeCall call, int status, const Value &message) {
  if (!message.isNull())
    call.host.writeError(concat(toText(message).text(), message.isString() ? "" : "\n"));
  call.host.haltStatus = status;
  return Value::error({});
}

Value haltWithStatus(NativeCall call) {
  if (!call.argument().isNumber())
    return typeError(call.input, "halt_error/1: number required");
  return halt(call, static_cast<uint8_t>(toInteger(call.argument().number())), call.input);
}

Value programOrigin(NativeCall call) {
  const Result<String> directory = call.host.proc.files().realPath(call.host.programDirectory);
  return Value::fromBytes(directory ? *directory : call.host.programDirectory);
}

constexpr Native kNatives[] = {
    {"env", 0, environment},
    {"input", 0, input},
    {"_next_input", 0, optionalInput},
    {"input_filename", 0, [](NativeCall call) { return call.host.inputFileName(); }},
    {"input_line_number", 0, [](NativeCall call) { return Value(call.host.inputLineNumber()); }},
    {"debug", 0, debug},
    {"stderr", 0, printToStderr},
    {"halt", 0, [](NativeCall call) { return halt(call, 0, {}); }},
    {"halt_error", 0, [](NativeCall call) { return halt(call, 5, call.input); }},
    {"halt_error", 1, haltWithStatus},
    {"builtins", 0, listBuiltins},
    {"modulemeta", 0, [](NativeCall call) { return describeModule(call.host, call.input); }},
    {"get_search_list", 0, [](NativeCall call) { return moduleSearchPaths(call.host); }},
    {"get_jq_origin", 0, [](NativeCall) { return Value("/usr/bin"); }},
    {"get_prog_origin", 0, programOrigin},
    {"have_decnum", 0, [](NativeCall) { return Value(true); }},
    {"have_literal_numbers", 0, [](NativeCall) { return Value(true); }},
};

} // namespace

std::span<const Native> systemNatives() { return kNatives; }

Value readGlobal(NativeCall call) {
  if (const Value *found = call.host.named.find(call.input))
    return *found;
  if (call.input.text() == "ENV")
    return environment(call);
  Value arguments = Value::object(2);
  arguments.set("positional", call.host.positional);
  arguments.set("named", call.host.named);
  return arguments;
}

} // namespace vshvm::jq
