// CPython. Its module holds the standard library as a ZIP file, which would take a third of each start to read, under a
// /usr that would hide the sandbox's. So that is unpacked once, with the additions of scripts/, and served from the
// host.
#include "plugins/wasm/host_files.h"
#include "plugins/wasm/programs.h"
#include "plugins/wasm/wasi.h"

#include <charconv>

namespace vshvm::wasm {
namespace {

constexpr std::string_view kLibraryPlace = "/usr/local/lib/python3.12";
constexpr const char *kOtherBuild = "this is not the build that vshvm knows; remove the plugin, and install it again";
// The script, and then the name and the text of each module that it adds.
constexpr std::string_view kUnpacking[] = {
#include "unpack_library.py.inc"
    , "sitecustomize",
#include "sitecustomize.py.inc"
    , "_processes",
#include "_processes.py.inc"
    , "concurrent/futures/thread",
#include "thread_pool.py.inc"
};

template <class T> using Owned = std::unique_ptr<T, void (*)(T *)>;

std::string_view takeUpTo(std::string_view &text, char end) {
  const std::string_view piece = text.substr(0, text.find(end));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

unsigned numberIn(std::string_view text) {
  unsigned number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

int unpackInSandbox(const plugin::Context &context) {
  Guest guest(context, *static_cast<const Module *>(context.data()));
  Arguments arguments = {"python3", "-c"};
  arguments.insert(arguments.end(), std::begin(kUnpacking), std::end(kUnpacking));
  Wasi wasi(guest, arguments);
  guest.instantiate();
  guest.run("_start");
  return 0;
}

// In a sandbox of its own, since a script's limits and policy are not meant for this.
std::string unpackLibrary(const Module &module) {
  const plugin::CommandSpec spec = {"unpack", "", "", {}, unpackInSandbox, &module};
  const Owned<vshvm_command> command(plugin::makeCommand(spec), vshvm_command_free);
  const Owned<vshvm_session> sandbox(vshvm_sandbox_new(nullptr), vshvm_session_free);
  const bool isReady = command && sandbox && vshvm_session_add_command(sandbox.get(), command.get()) == 0;
  const Owned<vshvm_result> result(
      isReady ? vshvm_exec(sandbox.get(), spec.name, std::strlen(spec.name), nullptr) : nullptr, vshvm_result_free);
  if (!result || result->status != 0)
    throw std::runtime_error(std::string("cannot unpack Python's library: ") +
                             (result ? result->err.data : vshvm_last_error()));
  return {result->out.data, result->out.size};
}

// What WASI lacks. A request has a NUL after its name and after its first argument, and an answer starts with an errno.
std::string answer(const plugin::Context &context, Wasi &wasi, std::string_view request) {
  const std::string_view name = takeUpTo(request, '\0');
  const std::string first(takeUpTo(request, '\0'));
  const auto reply = [](int code, const std::string &rest = "") {
    return std::to_string(Wasi::Errno(code).value) + ' ' + rest;
  };
  if (name == "chmod")
    return reply(vshvm_files_change_mode(context.files(), first.c_str(), numberIn(request) & 07777));
  if (name == "access")
    return reply(vshvm_context_access(context.handle(), first.c_str(), numberIn(request) & 7));
  if (name == "share") { // A descriptor that a script of "run" can use.
    int descriptor = wasi.lastExamined();
    const int code = descriptor > 2 ? 0 : vshvm_fd_duplicate(context.handle(), descriptor, &descriptor);
    return reply(code, std::to_string(descriptor));
  }
  if (name != "run")
    return reply(EINVAL);
  const plugin::Captured result = context.exec(first, request);
  return reply(0,
               std::to_string(result.status) + ' ' + std::to_string(result.out.size()) + ' ' + result.out + result.err);
}

} // namespace

// Each call from C back into Python takes 8 KB of a stack of 512, so a cached function would fail 60 calls deep.
void enlargePythonStack(std::string &module) {
  struct Edit {
    size_t place;
    std::string_view before, after;
  };
  using namespace std::string_view_literals;
  constexpr Edit kEdits[] = {
      {2292466, "\x41\xF4\x03", "\x41\xB4\x10"}, // A thread may have 2,100 levels of C, in place of 500.
      {14129, "\6\x08\1\x7F\1\x41\x80\x80\x20", "\6\x09\1\x7F\1\x41\x80\x80\x80\x0F"}, // The stack ends at 30 MiB,
      {14123, "\5\4\1\0\xA0\1"sv, "\5\4\1\0\xE0\3"sv}}; // in memory that is added to the first 10.
  for (const auto &[place, before, after] : kEdits) {
    if (module.size() < place || module.compare(place, before.size(), before) != 0)
      throw std::runtime_error(kOtherBuild);
    module.replace(place, before.size(), after);
  }
}

// The file has a line for each member, with its size and name; an empty line; and then their contents.
BuiltInFiles loadPythonLibrary(const Module &module, const std::string &folder) {
  size_t version = 0;
  for (const std::string_view text : kUnpacking)
    version ^= std::hash<std::string_view>()(text);
  const std::string path = folder + "/library-" + std::to_string(version);
  std::optional<std::string_view> bytes = mapHostFile(path);
  if (!bytes)
    keepHostFile(path, bytes.emplace(*new std::string(unpackLibrary(module))));
  std::string_view index = bytes->substr(0, bytes->find("\n\n")), contents = bytes->substr(index.size() + 2);
  BuiltInFiles files;
  while (!index.empty()) {
    const std::string_view content = contents.substr(0, numberIn(takeUpTo(index, ' ')));
    contents.remove_prefix(content.size());
    files.add(std::string(kLibraryPlace).append("/").append(takeUpTo(index, '\n')), content, kLibraryPlace.size());
  }
  return files;
}

// Python makes paths absolute before any code of ours could call chdir(), so the C library's own note of the directory
// is set. The text goes where the stack used to be. The module's /usr gets a name that
// nobody uses.
int runPython(Guest &guest, const Arguments &arguments, const BuiltInFiles &library) {
  constexpr Address kDirectoryPointer = 4728288, kOwnMount = 4747024, kUnused = 16;
  Wasi wasi(guest, arguments);
  wasi.preopen("/", "/");
  wasi.extend(library, [&](std::string_view request) { return answer(guest.context, wasi, request); });
  guest.instantiate();
  if (guest.memory.textUpToNul(guest.memory.load<Address>(kDirectoryPointer)) != "/" ||
      guest.memory.text(kOwnMount, 4) != "/usr")
    throw std::runtime_error(kOtherBuild);
  guest.memory.put(kOwnMount, "/\1\1\1");
  guest.memory.put(kUnused, guest.context.invocation().cwd + std::string(1, '\0'));
  guest.memory.store<Address>(kDirectoryPointer, kUnused);
  guest.run("_start");
  return 0;
}

} // namespace vshvm::wasm
