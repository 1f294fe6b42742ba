// Tries two continuations of one state, with a command of the host's own.
#include <vshvm/sandbox.h>

#include <iostream>

int main() {
  const vshvm::HostCommand shout{
      .name = "shout", .summary = "Copy the input, with emphasis.", .run = [](const vshvm::CommandContext &context) {
        context.write(context.run({"tr", "a-z", "A-Z"}, {.input = context.readAll()}).out);
        return 0;
      }};
  vshvm::Sandbox sandbox(
      {.files = {{"names", "bo\nal\n"}}, .commands = {shout}, .limits = {.time = std::chrono::seconds(5)}});
  std::cout << sandbox.exec("sort names | shout").out;

  for (const char *attempt : {"sed -i s/bo/cy/ names", "rm names"}) {
    vshvm::Sandbox fork = sandbox.fork();
    fork.exec(attempt);
    std::cout << fork.patch(sandbox, "/home/user");
  }

  try {
    sandbox.files().read("missing");
  } catch (const vshvm::FileError &error) {
    std::cout << error.what() << '\n';
  }
}
