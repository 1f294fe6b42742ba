#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "text/escapes.h"

namespace vshvm {
namespace {

struct PasteOptions {
  std::string_view delimiters = "\t";
  bool isSerial = false;
  char terminator = '\n';
};

constexpr Option kOptions[] = {
    value<&PasteOptions::delimiters>('d', "delimiters", "LIST", "join with these characters in turn, not tabs"),
    flag<&PasteOptions::isSerial>('s', "serial", "make one line of each file"),
    flag<&PasteOptions::terminator, '\0'>('z', "zero-terminated", "lines end with NUL"),
};

// NUL stands for nothing.
String parseDelimiters(Process &proc, std::string_view list) {
  String delimiters(list.empty(), '\0');
  for (size_t i = 0; i < list.size(); ++i) {
    char c = list[i];
    if (c == '\\') {
      if (++i == list.size())
        proc.die(1, "delimiter list ends with an unescaped backslash: ", list);
      c = list[i] == '0' ? '\0' : contains("bfnrtv", list[i]) ? controlForLetter(list[i]) : list[i];
    }
    delimiters += c;
  }
  return delimiters;
}

int pasteInSeries(Process &proc, std::string_view delimiters, char terminator, Args paths) {
  Writer &out = proc.out();
  return forEachInput(proc, paths, [&](Reader &input, std::string_view) {
    char before = 0;
    size_t next = 0;
    forEachLine(input, terminator, [&](std::string_view line) {
      if (before)
        out.put(before);
      writeShort(out, line);
      before = delimiters[next];
      next = next + 1 == delimiters.size() ? 0 : next + 1;
    });
    out.put(terminator);
  });
}

int pasteInParallel(Process &proc, std::string_view delimiters, char terminator, Args paths) {
  struct Column {
    LineCursor file;
    LineCursor *input; // Null once it has ended.
    char delimiter;
  };
  Vector<Column> columns(paths.size());
  LineCursor *standardInput = nullptr;
  for (size_t i = 0; i < paths.size(); ++i) {
    columns[i].input = paths[i] == "-" && standardInput ? standardInput : &columns[i].file;
    if (columns[i].input != standardInput)
      columns[i].file = LineCursor(openInputOrDie(proc, paths[i]), terminator);
    if (paths[i] == "-")
      standardInput = columns[i].input;
    columns[i].delimiter = i + 1 < paths.size() ? delimiters[i % delimiters.size()] : '\0';
  }
  Writer &out = proc.out();
  int status = 0;
  while (true) {
    proc.work(columns.size());
    size_t delimited = 0; // Delimiters wait until it is known that the line has something.
    const auto delimitUpTo = [&](size_t end) {
      for (; delimited < end; ++delimited)
        if (columns[delimited].delimiter)
          out.put(columns[delimited].delimiter);
    };
    for (size_t i = 0; i < columns.size(); ++i) {
      LineCursor *&input = columns[i].input;
      if (input && input->advance()) {
        delimitUpTo(i);
        writeShort(out, input->line());
        delimitUpTo(i + 1);
      } else if (const LineCursor *ended = std::exchange(input, nullptr); ended && ended->error()) {
        status = warnOfFile(proc, paths[i], ended->error());
      }
    }
    if (delimited == 0)
      return status;
    delimitUpTo(columns.size());
    out.put(terminator);
  }
}

int runPaste(Process &proc, PasteOptions &options, Args paths) {
  const String delimiters = parseDelimiters(proc, options.delimiters);
  return (options.isSerial ? pasteInSeries : pasteInParallel)(proc, delimiters, options.terminator,
                                                              orStandardInput(paths));
}

} // namespace

extern constexpr Command pasteCommand = makeCommand<runPaste>({.name = "paste",
                                                               .usage = "[OPTION]... [FILE]...",
                                                               .summary = "Write the lines of the files side by side.",
                                                               .options = kOptions});

} // namespace vshvm
