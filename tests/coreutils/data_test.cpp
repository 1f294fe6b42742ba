// Properties of the engines behind bc, jq, diff and base64, on seeded random input.
#include "coreutils/compare/diff/changes.h"
#include "coreutils/jq/json_parser.h"
#include "coreutils/jq/json_printer.h"
#include "coreutils/math/decimal.h"
#include "text/base64.h"

#include <gtest/gtest.h>
#include <random>

namespace vshvm {
namespace {

String randomText(std::mt19937 &random, std::string_view alphabet, size_t longest) {
  String text(random() % (longest + 1), '\0');
  for (char &c : text)
    c = alphabet.empty() ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
  return text;
}

TEST(Decimal, DivisionAndRootsInvertMultiplication) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    // Runs of 0 and 9 provoke every carry and correction.
    const std::string_view digits = round % 2 ? "09" : "0123456789";
    const Decimal a = Decimal::parse(randomText(random, digits, 70)),
                  b = Decimal::parse(randomText(random, digits, 40)) + 1;
    const Decimal rest = a - a.divide(b) * b, root = a.squareRoot(0);
    ASSERT_TRUE(!rest.isNegative() && rest < b) << a.toString() << " / " << b.toString();
    ASSERT_TRUE(!(a < root * root) && a < (root + 1) * (root + 1)) << a.toString();
    ASSERT_TRUE(Decimal::parse(a.divide(-b, 12).toString()) == -a.divide(b, 12));
  }
}

// All the texts and errors that the parser gives when it is fed that many bytes at a time.
String parseInPieces(std::string_view text, size_t pieceSize, bool streams) {
  jq::JsonParser parser({.stream = streams});
  String results;
  for (bool hasEnded = false; !hasEnded; text.remove_prefix(std::min(pieceSize, text.size()))) {
    parser.feed(text.substr(0, pieceSize));
    if ((hasEnded = text.empty()))
      parser.finish();
    for (jq::Value value; parser.next(value);)
      append(results, jq::toJson(value.isError() ? value[0] : value), '\n');
  }
  return results;
}

TEST(JsonParser, DoesNotCareWhereItsInputIsCut) {
  const String valid = R"({"key": [1.50, -2e3, true, null, "a\"\u00e9\ud83d\ude00 and a long tail"], "é": {}})"
                       "\n12 [[]]";
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    String text = valid;
    text.replace(random() % text.size(), random() % 3, randomText(random, "[]{},:\"\\ \n1.ut", 2));
    ASSERT_EQ(parseInPieces(text, 1 + random() % 9, round % 2), parseInPieces(text, text.size(), round % 2)) << text;
  }
}

size_t longestCommonSubsequence(const Lines &a, const Lines &b) {
  std::vector<size_t> row(b.size() + 1);
  for (const std::string_view line : a)
    for (size_t column = 1, diagonal = 0; column <= b.size(); ++column)
      diagonal =
          std::exchange(row[column], line == b[column - 1] ? diagonal + 1 : std::max(row[column], row[column - 1]));
  return row.back();
}

TEST(Diff, ChangesTurnOneFileIntoTheOtherAndAreFewestOnRequest) {
  std::mt19937 random(3);
  for (int round = 0; round < 3000; ++round) {
    const String texts[] = {randomText(random, "aaabc\n\n\n\n", 200), randomText(random, "aaabd\n\n\n\n", 200)};
    Lines before, after, rebuilt;
    appendLines(before, texts[0]);
    appendLines(after, texts[1]);
    const bool minimal = round % 2;
    size_t next = 0, deleted = 0;
    for (const diff::Change &change : diff::findChanges(before, after, {.horizon = random() % 4, .minimal = minimal})) {
      rebuilt.insert(rebuilt.end(), before.data() + next, before.data() + change.before.start);
      rebuilt.insert(rebuilt.end(), after.data() + change.after.start, after.data() + change.after.end);
      next = change.before.end;
      deleted += change.before.size();
    }
    rebuilt.insert(rebuilt.end(), before.data() + next, before.data() + before.size());
    ASSERT_TRUE(rebuilt == after);
    ASSERT_TRUE(!minimal || before.size() - deleted == longestCommonSubsequence(before, after));
  }
}

TEST(Base64, DecodesWhatItEncodesAndNothingElse) {
  std::mt19937 random(4);
  for (int round = 0; round < 5000; ++round) {
    const String bytes = randomText(random, "", 100);
    String digits(base64Size(bytes.size()), '\0'), decoded = digits;
    encodeBase64(digits.data(), bytes);
    ASSERT_EQ(std::string_view(decoded.data(), decodeBase64(decoded.data(), digits)), bytes);
    if (const auto stray = static_cast<char>(random()); digits.size() > 4) {
      digits[random() % (digits.size() - 4)] = stray;
      ASSERT_EQ(decodeBase64(decoded.data(), digits) != nullptr, base64Value(stray) >= 0);
    }
  }
}

} // namespace
} // namespace vshvm
