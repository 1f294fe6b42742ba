#include "frontend/braces.h"

#include "base/pacer.h"
#include "frontend/parse_settings.h"

namespace vshvm {
namespace {

struct Sequence {
  int64_t first = 0, last = 0;
  uint64_t step = 1;
  size_t width = 0;
  bool isLetters = false;
};

// A pair of braces that expands: a list of choices, or a sequence.
struct Braces {
  size_t open = 0, close = 0;
  Vector<size_t> commas;
  Sequence sequence;
};

size_t paddedWidth(std::string_view number) {
  const std::string_view digits = number.starts_with('-') ? number.substr(1) : number;
  return digits.size() > 1 && digits[0] == '0' ? number.size() : 0;
}

std::optional<Sequence> parseSequence(std::string_view text) {
  const size_t dots = text.find("..");
  if (dots == kNotFound)
    return std::nullopt;
  const size_t moreDots = text.find("..", dots + 2);
  const std::string_view first = text.substr(0, dots), last = text.substr(0, moreDots).substr(dots + 2);
  const std::optional<int64_t> step = moreDots == kNotFound ? 1 : parseInteger(text.substr(moreDots + 2));
  if (!step)
    return std::nullopt;
  const uint64_t size = *step < 0 ? -static_cast<uint64_t>(*step) : std::max<uint64_t>(*step, 1);
  if (first.size() == 1 && last.size() == 1 && isAlpha(first[0]) && isAlpha(last[0]))
    return Sequence{first[0], last[0], size, 0, true};
  const std::optional<int64_t> from = parseInteger(first), to = parseInteger(last);
  if (!from || !to)
    return std::nullopt;
  const bool isPadded = paddedWidth(first) || paddedWidth(last);
  return Sequence{*from, *to, size, isPadded ? std::max(first.size(), last.size()) : 0};
}

// As skipQuoted(), and past $'...' too.
size_t skipUnit(std::string_view text, size_t offset) {
  if (text[offset] != '$' || offset + 1 == text.size() || text[offset + 1] != '\'')
    return skipQuoted(text, offset);
  return findUnescaped(text, offset + 2, '\'') + 1;
}

// A closing brace counts only after a comma or two dots, so {a}b,c} has the choices `a}b` and `c`.
std::optional<Braces> bracesAt(std::string_view text, size_t open) {
  chargeWork(4);
  Braces braces{open};
  bool hasDots = false;
  int depth = 0;
  Pacer pacer;
  for (size_t i = open + 1; i < text.size(); i = skipUnit(text, i)) {
    pacer.step();
    const char c = text[i];
    if (c == '}' && depth == 0 && (hasDots || !braces.commas.empty())) {
      braces.close = i;
      if (!braces.commas.empty())
        return braces;
      const std::optional<Sequence> sequence = parseSequence(text.substr(open + 1, i - open - 1));
      if (!sequence)
        return std::nullopt;
      braces.sequence = *sequence;
      return braces;
    }
    if (c == '{')
      ++depth;
    else if (c == '}' && depth > 0)
      --depth;
    else if (c == ',' && depth == 0)
      braces.commas.push_back(i);
    else if (depth == 0 && text.substr(i).starts_with("..") && !text.substr(i).starts_with("..}"))
      hasDots = true;
  }
  return std::nullopt;
}

std::optional<Braces> findBraces(std::string_view text) {
  Pacer pacer;
  for (size_t i = 0; i < text.size(); i = skipUnit(text, i)) {
    pacer.step();
    if (text[i] == '{' && !(i == 0 && text.starts_with("{}")))
      if (std::optional<Braces> braces = bracesAt(text, i))
        return braces;
  }
  return std::nullopt;
}

void appendTerm(String &out, const Sequence &sequence, int64_t value) {
  if (sequence.isLetters) {
    // The punctuation between Z and a must not become syntax, and the backslash is lost as in bash.
    if (value == '\\')
      out += "''";
    else
      append(out, value == '`' ? "\\" : "", static_cast<char>(value));
    return;
  }
  const Piece piece(value);
  const std::string_view number = piece.view();
  out += number;
  const size_t digits = value < 0 ? number.size() - 1 : number.size();
  if (number.size() < sequence.width)
    out.insert(out.size() - digits, sequence.width - number.size(), '0');
}

// Appends each expansion of `text` to `word` in turn, and calls `then` with it in place.
void expand(String &word, std::string_view text, llvm::function_ref<void()> then) {
  checkStack();
  chargeWork(2);
  const size_t size = word.size();
  const std::optional<Braces> braces = contains(text, '{') ? findBraces(text) : std::nullopt;
  word += text.substr(0, braces ? braces->open : text.size());
  if (!braces) {
    then();
    word.resize(size);
    return;
  }
  const auto expandRest = [&] { expand(word, text.substr(braces->close + 1), then); };
  if (braces->commas.empty()) {
    const Sequence &sequence = braces->sequence;
    const bool ascends = sequence.first <= sequence.last;
    const auto first = static_cast<uint64_t>(sequence.first), last = static_cast<uint64_t>(sequence.last);
    const uint64_t steps = (ascends ? last - first : first - last) / sequence.step;
    for (uint64_t i = 0; i <= steps; ++i) {
      appendTerm(word, sequence, static_cast<int64_t>(ascends ? first + i * sequence.step : first - i * sequence.step));
      expandRest();
      word.resize(size + braces->open);
    }
  } else {
    size_t start = braces->open + 1;
    for (size_t i = 0; i <= braces->commas.size(); ++i) {
      const size_t end = i < braces->commas.size() ? braces->commas[i] : braces->close;
      expand(word, text.substr(start, end - start), expandRest);
      start = end + 1;
    }
  }
  word.resize(size);
}

} // namespace

bool hasBraceExpansion(std::string_view source) { return contains(source, '{') && findBraces(source); }

void expandBraces(std::string_view source, llvm::function_ref<void(std::string_view)> emit) {
  String word;
  uint64_t room = limitOn(Limit::BraceResults);
  expand(word, source, [&] {
    if (room == 0)
      Meter::exceed(Limit::BraceResults);
    --room;
    emit(word);
  });
}

} // namespace vshvm
