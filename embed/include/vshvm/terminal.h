// An interactive shell on a session: line editing, history, completion and job control, over a stream of bytes as a
// terminal sends and shows them.
#pragma once

#include <vshvm/sandbox.h>

namespace vshvm {

struct TerminalOptions {
  unsigned columns = 80, rows = 24;
  OutputStream onOutput; // On the thread that is in run().
  // A script that runs before the first prompt, as ~/.bashrc does, and its name in messages.
  std::string startup, startupName = "rc";
  std::optional<std::string> command;                    // To run in place of prompting.
  std::vector<std::string> history;                      // Oldest first. It is used if the session has none yet.
  std::function<void(std::string_view command)> onEnter; // For saving the history.
  std::function<void()> onPrompt;                        // For saving the session.
  // For each command, in place of the session's. Waiting for a person to type does not count as time.
  std::optional<Limits> limits;
};

// Each command is one call of the session, so other calls may come between two of them. Unlike those, commands keep
// their `set` options, traps and positional parameters, even from one terminal on the session to the next.
class VSHVM_API Terminal {
public:
  Terminal(const Session &session, TerminalOptions options);
  ~Terminal();

  // Returns the shell's status once it exits, and nothing after hangUp().
  std::optional<int> run();

  // These three are for any thread. type() takes nothing and returns false while 64 MiB are waiting to be read.
  bool type(std::string_view bytes);
  void resize(unsigned columns, unsigned rows);
  // Ends the command that is running, and run(). The session and its background jobs stay.
  void hangUp() noexcept;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace vshvm
