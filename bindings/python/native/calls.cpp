// Running scripts and tools, at once or in steps.
#include "bindings/python/native/options.h"

#include <vshvm/profiler.h>
#include <vshvm/tools.h>

namespace vshvm::python {
namespace {

constexpr std::chrono::milliseconds kBetweenSignalChecks{20};

class IteratedInput final : public InputStream {
public:
  explicit IteratedInput(nb::handle parts) : next_(nb::iter(parts).attr("__next__")) {
    if (nb::hasattr(parts, "wait_for_part"))
      waitForPart_.emplace(parts.attr("wait_for_part"));
  }

  bool wait(std::chrono::nanoseconds timeout) override {
    if (!waitForPart_ || offset_ < part_.size())
      return true;
    const WithGil gil;
    return as<bool>((*waitForPart_)(std::chrono::duration<double>(timeout).count()), "the result of wait_for_part");
  }
  size_t read(char *buffer, size_t capacity) override {
    while (offset_ == part_.size()) {
      const WithGil gil;
      try {
        part_ = as<std::string>(next_(), "a part of stdin");
        offset_ = 0;
      } catch (const nb::python_error &error) {
        if (error.matches(PyExc_StopIteration))
          return 0;
        throw;
      }
    }
    const size_t size = part_.copy(buffer, capacity, offset_);
    offset_ += size;
    return size;
  }

private:
  Callback next_;
  std::optional<Callback> waitForPart_;
  std::string part_;
  size_t offset_ = 0;
};

// The lease keeps a second call, or a reader, away while a call records.
struct SharedProfiler {
  SharedProfiler(bool wantsLines, bool wantsTimeline)
      : profiler(std::make_shared<Profiler>(ProfilerOptions{wantsLines, wantsTimeline})) {}

  std::shared_ptr<Profiler> lease() const {
    if (profiler.use_count() > 1)
      throw SandboxError("the profiler is in use by a call that has not ended");
    return profiler;
  }

  std::shared_ptr<Profiler> profiler;
};

nb::list listOf(const std::vector<ProfileEntry> &entries) {
  using Seconds = std::chrono::duration<double>;
  nb::list list;
  for (const ProfileEntry &entry : entries)
    list.append(nb::make_tuple(textOf(entry.text), textOf(entry.source), entry.line, entry.runs,
                               Seconds(entry.running).count(), Seconds(entry.waiting).count()));
  return list;
}

OutputStream streamOf(nb::handle function) {
  return [write = Callback(function)](std::string_view bytes) {
    const WithGil gil;
    return write(bytes).ptr() != Py_False;
  };
}

// A call with what it points to.
struct ScriptCall {
  bool runFor(std::chrono::nanoseconds duration) { return call.runFor(duration); }
  ExecResult finish() {
    const std::shared_ptr<Profiler> returned = std::move(profiler);
    return call.finish();
  }
  void cancel() { call.cancel(); }

  std::unique_ptr<InputStream> inputStream;
  std::shared_ptr<Profiler> profiler;
  Call call;
};

ScriptCall start(Session &session, nb::handle script, const nb::dict &keywords) {
  ExecOptions options;
  std::unique_ptr<InputStream> inputStream;
  std::shared_ptr<Profiler> profiler;
  std::optional<std::string> timeout;
  PythonReader reader("exec()", &session);
  const auto readInput = [&](const Given &value) {
    options.input = value.asText();
    if (!options.input)
      inputStream = std::make_unique<IteratedInput>(GivenObject::of(value));
  };
  const auto readProfiler = [&](const Given &value) {
    if (!nb::isinstance<SharedProfiler>(GivenObject::of(value)))
      reader.reject(value, "a Profiler");
    profiler = nb::cast<SharedProfiler &>(GivenObject::of(value)).lease();
  };
  if (keywords.size() > 0)
    reader.readOptions(options, reader.given(keywords),
                       {{"stdin", readInput},
                        {"timeout", [&](const Given &value) { timeout = nb::str(GivenObject::of(value)).c_str(); }},
                        {"on_stdout", [&](const Given &value) { options.onStdout = streamOf(GivenObject::of(value)); }},
                        {"on_stderr", [&](const Given &value) { options.onStderr = streamOf(GivenObject::of(value)); }},
                        {"profiler", readProfiler}});
  options.inputStream = inputStream.get();
  options.profiler = profiler.get();
  if (timeout)
    reader.limitsIn(options.limits).set("time", *timeout);
  const bool isCompiled = !PyUnicode_Check(script.ptr()) && nb::isinstance<Script>(script);
  nb::object owner;
  const std::optional<std::string_view> text = isCompiled ? "" : bytesOf(script, owner);
  if (!text)
    rejectType("the script", script);
  Call call = isCompiled ? session.start(nb::cast<Script &>(script), options) : session.start(*text, options);
  return {std::move(inputStream), std::move(profiler), std::move(call)};
}

nb::tuple fieldsOf(const ToolResult &result) {
  return nb::make_tuple(textOf(result.text), result.json, result.isError, tupleOf(result.missing),
                        python::fieldsOf(result.usage), tupleOf(result.unsupported));
}
using python::fieldsOf;

// On Ctrl-C, the call has ended before the exception goes on.
template <class AnyCall> nb::tuple finish(AnyCall &call) {
  while (!withoutGil([&] { return call.runFor(kBetweenSignalChecks); })) {
    try {
      checkSignals();
    } catch (const nb::python_error &) {
      call.cancel();
      withoutGil([&] { call.runFor(std::chrono::nanoseconds::max()); });
      throw;
    }
  }
  return fieldsOf(call.finish());
}

template <class AnyCall> void bindCall(nb::module_ &module, const char *name) {
  using Self = Held<AnyCall>;
  nb::class_<Self>(module, name)
      .def("run_for",
           [](Self &self, double seconds) {
             return withoutGil([&, duration = durationOf(seconds)] { return self->runFor(duration); });
           })
      .def("finish", [](Self &self) { return finish(*self); })
      .def("cancel", [](Self &self) { self->cancel(); });
}

nb::list toolsFor(Held<Session> &session, std::string_view provider, const nb::list &givenMounts) {
  const auto mounts = readAs<std::vector<Mount>>(givenMounts, "mounts");
  std::vector<ToolDefinition> tools = toolDefinitions();
  tools[0].description = withoutGil([&] { return describeSandbox(*session, mounts); });
  nb::list formatted;
  for (const ToolDefinition &tool : tools)
    formatted.append(formatTool(tool, parseToolProvider(provider)));
  return formatted;
}

} // namespace

void bindCalls(nb::module_ &module, nb::class_<Held<Session>> &session) {
  bindCall<ScriptCall>(module, "Call");
  bindCall<ToolCall>(module, "ToolCall");
  session
      .def("exec",
           [](Held<Session> &self, nb::handle script, const nb::dict &keywords) {
             ScriptCall call = start(*self, script, keywords);
             return finish(call);
           })
      .def("start", [](Held<Session> &self, nb::handle script,
                       const nb::dict &keywords) { return Held(start(*self, script, keywords)); })
      .def("start_tool",
           [](Held<Session> &self, std::string_view name, std::string_view arguments, size_t maxOutputLength) {
             return Held(ToolCall(*self, name, arguments, {maxOutputLength}));
           })
      .def("analyze", [](Held<Session> &self,
                         std::string_view script) { return withoutGil([&] { return self->analyze(script).json(); }); })
      .def("tools", toolsFor);

  module
      .def("built_in_tools",
           [](std::string_view provider) { return tupleOf(builtInTools(parseToolProvider(provider))); })
      .def("read_tool_use",
           [](std::string_view call) {
             const ToolUse use = readToolUse(call);
             return nb::make_tuple(use.name, use.arguments);
           })
      .def("format_tool_reply",
           [](std::string_view call, std::string text, std::string json, bool isError) {
             return formatToolReply(call, {std::move(text), std::move(json), isError});
           })
      .def("hints_for", [](nb::handle missing, nb::handle unsupported) {
        using Names = std::vector<std::string>;
        return tupleOf(hintsFor(readAs<Names>(missing, "missing"), readAs<Names>(unsupported, "unsupported")));
      });

  nb::class_<Script>(module, "Script")
      .def(nb::init<std::string_view>())
      .def_prop_ro("text", [](const Script &self) { return textOf(self.text()); })
      .def("disassemble", [](const Script &self) { return textOf(self.disassemble()); });

  nb::class_<SharedProfiler>(module, "Profiler")
      .def(nb::init<bool, bool>())
      .def("_entries", [](const SharedProfiler &self,
                          bool byLine) { return listOf(byLine ? self.lease()->lines() : self.lease()->commands()); })
      .def("table", [](const SharedProfiler &self) { return textOf(self.lease()->table()); })
      .def("chrome_trace", [](const SharedProfiler &self) { return textOf(self.lease()->chromeTrace()); });
}

} // namespace vshvm::python
