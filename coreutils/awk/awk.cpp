#include "coreutils/awk/machine.h"
#include "coreutils/awk/syntax.h"
#include "vm/kernel/command.h"
#include "vm/kernel/gaps/gaps.h"

namespace vshvm {
namespace {

using namespace awk;

struct AwkOptions {
  struct Part {
    std::string_view text;
    bool isFile;
  };
  Vector<Part> parts;
  Vector<std::pair<std::string_view, String>> assignments;
  bool hasProgram = false, inPlace = false, bytesOnly = false, showsVersion = false;
  bool isTraditional = false, isPosix = false, readsAnyBase = false;
};

void addFile(Process &, AwkOptions &options, std::string_view name) {
  options.parts.push_back({name, true});
  options.hasProgram = true;
}

void addText(Process &, AwkOptions &options, std::string_view text) {
  options.parts.push_back({text, false});
  options.hasProgram = true;
}

void addLibrary(Process &, AwkOptions &options, std::string_view name) {
  if (namesInPlaceLibrary(name))
    options.inPlace = true;
  else
    options.parts.push_back({name, true});
}

void setSeparator(Process &proc, AwkOptions &options, std::string_view separator) {
  options.assignments.emplace_back("FS", unescapeArgument(proc, separator));
}

void addAssignment(Process &proc, AwkOptions &options, std::string_view assignment) {
  const size_t equals = assignment.find('=');
  if (equals == kNotFound)
    proc.exit(usageError(proc, '`', assignment, "' argument to `-v' not in `var=value' form"));
  const std::string_view name = assignment.substr(0, equals);
  if (!isVariableName(name))
    proc.die(2, "fatal: `", name, "' is not a legal variable name");
  options.assignments.emplace_back(name, unescapeArgument(proc, assignment.substr(equals + 1)));
}

void setLongOption(Process &proc, AwkOptions &options, std::string_view name) {
  if (name == "version" || name == "v")
    options.showsVersion = true;
  else if (name == "posix")
    options.isPosix = true;
  else if (name == "traditional")
    options.isTraditional = true;
  else if (name != "interactive" && name != "re-interval") {
    noteIfRealOption(proc, "awk -W", name);
    proc.exit(usageError(proc, "unrecognized option '-W ", name, '\''));
  }
}

constexpr Option kOptions[] = {
    handler<setSeparator>('F', "field-separator", "FS", "split fields at FS"),
    handler<addAssignment>('v', "assign", "NAME=VALUE", "set a variable before the program starts"),
    handler<addFile>('f', "file", "FILE", "take program text from FILE"),
    handler<addFile>('E', "exec", "FILE", ""),
    handler<addText>('e', "source", "TEXT", "take TEXT as program text"),
    handler<addLibrary>('i', "include", "FILE", "add the functions in FILE; `inplace' edits the input files"),
    flag<&AwkOptions::bytesOnly>('b', "characters-as-bytes", "treat each byte as a character"),
    flag<&AwkOptions::showsVersion>('V', "", "show the version and exit"),
    handler<setLongOption>('W', "", "OPTION", "version, interactive, posix, traditional or re-interval"),
    flag<&AwkOptions::isTraditional>('c', "traditional", "turn off the GNU extensions"),
    flag<&AwkOptions::isPosix>('P', "posix", "the same, and keep strictly to POSIX"),
    flag<&AwkOptions::readsAnyBase>('n', "non-decimal-data", "read 0x1F and 017 in the input as hexadecimal and octal"),
    noEffect('r', "re-interval", "", "allow {n,m} in regular expressions"),
    noEffect('N', "use-lc-numeric", "", "use the locale's decimal point"),
    noEffect('O', "optimize", "", "optimise the program"),
    noEffect('s', "no-optimize", "", "do not"),
    noEffect('L', "lint", "[LEVEL]", "warn of doubtful constructs"),
};

constexpr std::string_view kVersion = "(GNU Awk) 5.2.1";

// The name goes before each line.
void report(Process &proc, std::string_view lines) {
  for (; !lines.empty(); lines.remove_prefix(lines.find('\n') + 1))
    proc.warn(lines.substr(0, lines.find('\n')));
}

Dialect dialectOf(const AwkOptions &options) {
  return options.isPosix ? Dialect::Posix : options.isTraditional ? Dialect::Traditional : Dialect::Gnu;
}

// Null after an error, which it reports.
Ref<Program> compileProgram(Process &proc, const AwkOptions &options, bool utf8, int &status) {
  Ref<Program> program = makeRef<Program>();
  program->editsInPlace = options.inPlace;
  program->dialect = dialectOf(options);
  program->readsAnyBase = options.readsAnyBase;
  CompileError error;
  try {
    for (const AwkOptions::Part &part : options.parts)
      program->sources.push_back(part.isFile ? loadSource(proc, part.text) : Source{{}, Chunk::copyOf(part.text)});
    Tree tree = parse(proc, *program, program->regexFlags(utf8));
    compile(*program, tree);
    return program;
  } catch (CompileError &failure) {
    error = std::move(failure);
  }
  report(proc, program->warnings);
  report(proc, error.message);
  proc.printError(error.sequel);
  status = error.status;
  return nullptr;
}

int runAwk(Process &proc, AwkOptions &options, Args operands) {
  if (options.showsVersion) {
    proc.out().print(proc.name, ' ', kVersion, '\n');
    return 0;
  }
  if (!options.hasProgram) {
    if (operands.empty())
      return usageError(proc, "no program given");
    addText(proc, options, operands[0]);
    operands = operands.subspan(1);
  }
  options.isPosix |= proc.getenv("POSIXLY_CORRECT").has_value();
  const bool utf8 = proc.usesUtf8() && !options.bytesOnly;
  int status = 0;
  const auto build = [&] { return compileProgram(proc, options, utf8, status); };
  // A program that reads other files could differ the next time.
  const std::string_view text = options.parts[0].text;
  const bool standsAlone = options.parts.size() == 1 && !options.parts[0].isFile && !contains(text, "@include");
  const uint32_t variant =
      8 * static_cast<uint32_t>(dialectOf(options)) + 4 * options.readsAnyBase + 2 * options.inPlace + utf8;
  Ref<Program> program = standsAlone ? proc.cache().get<Program>(text, variant, build) : build();
  if (!program)
    return status;
  report(proc, program->warnings);
  Machine machine(proc, std::move(program), operands, utf8);
  for (const auto &[name, value] : options.assignments)
    machine.assignFromCommandLine(name, dialectOf(options) == Dialect::Traditional && name == "FS" && value == "t"
                                            ? "\t"
                                            : std::string_view(value));
  return machine.run();
}

} // namespace

extern constexpr Command awkCommand = makeCommand<runAwk>({.name = "awk",
                                                           .usage = "[OPTION]... PROGRAM [FILE | NAME=VALUE]...",
                                                           .summary = "Run an awk program on each record of the input.",
                                                           .options = kOptions,
                                                           .syntax = Syntax::OptionsFirst,
                                                           .version = kVersion});
extern constexpr Command gawkCommand = alias("gawk", awkCommand);
extern constexpr Command mawkCommand = alias("mawk", awkCommand);

} // namespace vshvm
