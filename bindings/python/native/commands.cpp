// Python functions as commands.
#include "bindings/python/native/conversions.h"

namespace vshvm::python {
namespace {

using Context = Held<CommandContext>;

template <class What, auto method>
nb::tuple runChild(Context &self, const What &what, std::optional<std::string> input, std::optional<std::string> cwd,
                   Variables env) {
  return fieldsOf(withoutGil([&] { return ((*self).*method)(what, {input, std::move(cwd), std::move(env)}); }));
}

} // namespace

HostCommand commandOf(nb::handle given) {
  HostCommand command;
  readAttribute(command.name, given, "name");
  readAttribute(command.usage, given, "usage");
  readAttribute(command.summary, given, "summary");
  for (const nb::handle each : given.attr("options")) {
    CommandOption &option = command.options.emplace_back();
    const auto letter = as<std::string>(each.attr("letter"), "letter");
    if (letter.size() > 1)
      throw SandboxError("an option's letter must be one character, not '" + letter + "'");
    option.letter = letter[0];
    readAttribute(option.name, each, "name");
    readAttribute(option.argument, each, "argument");
    readAttribute(option.help, each, "help");
  }
  for (const nb::handle each : given.attr("subcommands"))
    command.subcommands.push_back(commandOf(each));
  if (const nb::object function = given.attr("run"); !function.is_none())
    command.run = [run = Callback(function)](const CommandContext &context) {
      const WithGil gil;
      return nb::cast<int>(run(Context(CommandContext(context))));
    };
  return command;
}

void bindCommands(nb::module_ &module) {
  nb::class_<Context>(module, "CommandContext")
      .def("invocation",
           [](Context &self) {
             nb::list options;
             for (const GivenOption &option : self->options())
               options.append(nb::make_tuple(textOf(option.name), textOf(option.value)));
             return nb::make_tuple(self->arguments(), self->operands(), options, textOf(self->cwd()),
                                   dictOf(self->env()));
           })
      .def("files", [](Context &self) { return Held(self->files()); })
      .def("read", released(&CommandContext::read))
      .def("read_all", released(&CommandContext::readAll))
      .def("write", released(&CommandContext::write))
      .def("write_error", released(&CommandContext::writeError))
      .def("has_ended", released(&CommandContext::hasEnded))
      .def("run", runChild<std::vector<std::string>, &CommandContext::run>)
      .def("exec", runChild<std::string_view, &CommandContext::exec>)
      .def("sleep", [](Context &self, double seconds) {
        withoutGil([&, duration = durationOf(seconds)] { self->sleep(duration); });
      });
}

} // namespace vshvm::python
