#include "coreutils/processes/launch.h"
#include "coreutils/processes/process_list.h"
#include "text/utf8.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/local_time.h"
#include "vm/kernel/system.h"
#include "vm/kernel/terminal.h"

namespace vshvm {
namespace {

constexpr Nanoseconds kShortestInterval = kSecond / 10;
constexpr int kCommandFailed = 8;
constexpr size_t kTabWidth = 8;

struct WatchOptions {
  std::optional<std::string_view> interval;
  bool keepsColors = false, marksChanges = false, endsAtError = false, endsAtChange = false;
  bool isPrecise = false, hidesTitle = false, cutsLines = false, skipsShell = false;
};

constexpr Option kOptions[] = {
    flag<&WatchOptions::keepsColors>('c', "color", "pass colours on"),
    flag<&WatchOptions::marksChanges>('d', "differences", "mark what has changed"),
    flag<&WatchOptions::endsAtError>('e', "errexit", "end when the command fails"),
    flag<&WatchOptions::endsAtChange>('g', "chgexit", "end when its output changes"),
    value<&WatchOptions::interval>('n', "interval", "SECONDS", "wait so long between runs, in place of 2"),
    flag<&WatchOptions::isPrecise>('p', "precise", "count the wait from the start of each run"),
    flag<&WatchOptions::hidesTitle>('t', "no-title", "leave out the title"),
    flag<&WatchOptions::cutsLines>('w', "no-wrap", "cut long lines"),
    flag<&WatchOptions::skipsShell>('x', "exec", "run the command itself, and not through sh -c"),
};

struct Cell {
  String text; // A character, after any colour sequences.
  bool operator==(const Cell &) const = default;
};
using Screen = Vector<Vector<Cell>>;

// Of the sequence that sets a colour at the start of the text, or 0.
size_t colorSequenceLength(std::string_view text) {
  const size_t end = text.starts_with("\33[") ? text.find_first_not_of("0123456789;", 2) : kNotFound;
  return end != kNotFound && text[end] == 'm' ? end + 1 : 0;
}

// It reads no more than fits.
Screen readScreen(Process &proc, Reader &reader, const WatchOptions &options, TerminalSize size) {
  Screen screen;
  String colors;
  for (std::string_view line; screen.size() < size.rows && reader.readLine(line);) {
    screen.emplace_back();
    while (!line.empty()) {
      proc.work();
      if (const size_t length = colorSequenceLength(line)) {
        colors += options.keepsColors ? line.substr(0, length) : "";
        line.remove_prefix(length);
        continue;
      }
      if (screen.back().size() >= size.columns && (options.cutsLines || screen.size() == size.rows))
        break;
      if (screen.back().size() >= size.columns)
        screen.emplace_back();
      Vector<Cell> &row = screen.back();
      const std::string_view character = line.substr(0, decodeCharacter(line, 0, proc.usesUtf8()).length);
      line.remove_prefix(character.size());
      if (character == "\t") {
        row.resize(std::min<size_t>(row.size() / kTabWidth * kTabWidth + kTabWidth, size.columns), {" "});
      } else if (isPrintable(character[0]) || character.size() > 1) {
        row.push_back({concat(colors, character)});
        colors.clear();
      }
    }
  }
  return screen;
}

class Watcher {
public:
  Watcher(Process &proc, const WatchOptions &options, Args operands, Nanoseconds interval)
      : proc_(proc), options_(options), operands_(operands), interval_(interval) {
    for (const std::string_view word : operands)
      append(command_, command_.empty() ? "" : " ", word);
  }

  int run() {
    for (bool isFirst = true;; isFirst = false) {
      const Nanoseconds start = proc_.now();
      TerminalSize size = proc_.kernel().terminal ? proc_.kernel().terminal->size() : TerminalSize();
      size.rows = std::max(size.rows, 3U) - (options_.hidesTitle ? 0 : 2);
      Screen screen;
      const int status = runOnce(size, screen);
      draw(size, screen, isFirst ? screen : shown_);
      if (status != 0 && options_.endsAtError)
        return kCommandFailed;
      if (!isFirst && options_.endsAtChange && screen != shown_)
        return 0;
      shown_ = std::move(screen);
      proc_.sleep(std::max<Nanoseconds>(interval_ - (options_.isPrecise ? proc_.now() - start : 0), 0));
    }
  }

private:
  int runOnce(TerminalSize size, Screen &screen) {
    const std::string_view throughShell[] = {"/bin/sh", "-c", command_};
    PipeEnds pipe = proc_.makePipe();
    const Ref<Process> child = proc_.fork();
    child->setDescriptor(kStdout, pipe.writing);
    child->setDescriptor(kStderr, std::move(pipe.writing));
    if (const Error error = proc_.spawn(*child, options_.skipsShell ? operands_ : Args(throughShell)))
      proc_.die(kCommandFailed, "unable to execute '", operands_[0], "': ", error.message());
    {
      Reader reader(proc_, std::move(pipe.reading));
      screen = readScreen(proc_, reader, options_, size);
    }
    return proc_.wait(*child).forShell();
  }

  void drawTitle(size_t columns) {
    const int64_t tenths = interval_ / kShortestInterval;
    const String right =
        concat(kNodeName, ": ", formatTime("%c", localTimeZone(proc_).toCivil(Instant::fromNanoseconds(proc_.now()))));
    String left = concat("Every ", tenths / 10, '.', tenths % 10, "s: ", printableInLine(command_));
    const size_t room = columns - std::min(columns, right.size());
    if (left.size() >= room)
      left = room > 4 ? left.substr(0, room - 4) + "..." : "";
    left.resize(room, ' ');
    proc_.out().print(left, room > 0 ? right : "", "\n\n");
  }

  void draw(TerminalSize size, const Screen &screen, const Screen &before) {
    Writer &out = proc_.out();
    out.write("\33[H\33[2J");
    if (!options_.hidesTitle)
      drawTitle(size.columns);
    for (size_t y = 0; y < screen.size(); ++y) {
      for (size_t x = 0; x < screen[y].size(); ++x) {
        const bool isSame = y < before.size() && x < before[y].size() && before[y][x] == screen[y][x];
        if (options_.marksChanges && !isSame)
          out.print("\33[7m", screen[y][x].text, "\33[27m");
        else
          out.write(screen[y][x].text);
      }
      out.write(y + 1 < size.rows ? "\n" : "");
    }
    out.write(options_.keepsColors ? "\33[m" : "");
  }

  Process &proc_;
  const WatchOptions &options_;
  const Args operands_;
  const Nanoseconds interval_;
  String command_;
  Screen shown_;
};

int runWatch(Process &proc, WatchOptions &options, Args operands) {
  requireOperands(proc, operands, 1);
  const std::string_view text = options.interval.value_or(proc.getenv("WATCH_INTERVAL").value_or("2"));
  const std::optional<Nanoseconds> interval = parseDuration(text);
  if (!interval)
    return proc.warn("failed to parse argument: '", text, '\'');
  if (proc.getenv("TERM").value_or("").empty()) {
    proc.printError("Error opening terminal: unknown.\n");
    return 1;
  }
  return Watcher(proc, options, operands, std::max(*interval, kShortestInterval)).run();
}

} // namespace

extern constexpr Command watchCommand =
    makeCommand<runWatch>({"watch", "[OPTION]... COMMAND...", "Run a command again and again, showing its output.",
                           kOptions, 1, Syntax::OptionsFirst, kProcpsVersion});

} // namespace vshvm
