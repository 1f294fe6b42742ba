// The menu of `select`.
#include "base/sizes.h"
#include "text/utf8.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

constexpr size_t kTabWidth = 8, kDefaultColumns = 80;

String layOutMenu(std::span<const Value> words, size_t screenWidth) {
  const size_t numberWidth = concat(words.size()).size();
  size_t cellWidth = 0;
  for (const Value &word : words)
    cellWidth = std::max(cellWidth, displayWidth(*ValueText(word)) + numberWidth + 4);
  const size_t columns = std::max<size_t>(screenWidth / cellWidth, 1);
  const size_t rows = words.size() <= columns ? words.size() : (words.size() + columns - 1) / columns;
  String menu;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t index = row; index < words.size(); index += rows) {
      const size_t start = index / rows * cellWidth;
      const String number = concat(index + 1);
      const size_t width = start == 0 ? concat(rows).size() : numberWidth;
      append(menu, String(width - number.size(), ' '), number, ") ", *ValueText(words[index]));
      size_t column = start + width + 2 + displayWidth(*ValueText(words[index]));
      while (index + rows < words.size() && column < start + cellWidth) {
        const bool fitsTab = (start + cellWidth) / kTabWidth > column / kTabWidth;
        menu += fitsTab ? '\t' : ' ';
        column += fitsTab ? kTabWidth - column % kTabWidth : 1;
      }
    }
    menu += '\n';
  }
  return menu;
}

} // namespace

void Frame::onNextChoice(const Instruction &instruction) {
  const Value held = shell_.blocks.top().held;
  const Vector<Value> &words = held.list().items;
  if (words.empty())
    return jump(instruction);
  // The menu is shown at first, and again after an empty reply.
  String reply = shell_.blocks.top().nextWord == 0 ? String() : shell_.variables.textOf(slots::kReply);
  shell_.blocks.top().nextWord = 1;
  do {
    const int64_t width = parseInteger(shell_.variables.textOf(shell_.slotOf("COLUMNS"))).value_or(0);
    const String menu = reply.empty() ? layOutMenu(words, width > 0 ? width : kDefaultColumns) : String();
    shell_.proc.printError(menu, shell_.variables.textOf(slots::kSelectPrompt, "#? "));
    Value read("read");
    if (shell_.commands.invoke({&read, 1}, {.skipsFunctions = true}) != 0) {
      shell_.write("\n");
      return failLoop(instruction);
    }
    reply = shell_.variables.textOf(slots::kReply);
  } while (reply.empty());
  const size_t choice = toSize(parseInteger(trim(reply)).value_or(0));
  if (!shell_.variables.assign(slotAt(instruction.a),
                               choice - 1 < words.size() ? Value(words[choice - 1]) : Value::emptyText()))
    failLoop(instruction);
}

} // namespace vshvm
