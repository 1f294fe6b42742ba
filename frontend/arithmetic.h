// The syntax of arithmetic.
#pragma once

#include "base/arena.h"
#include "text/strings.h"

namespace vshvm {

// In text that is parsed before it is expanded, these two bytes stand for the value of expansion number N, counted
// from 0: kHole, then kFirstHole + N.
inline constexpr char kHole = '\1';
inline constexpr unsigned char kFirstHole = 0x80;
inline constexpr size_t kMostHoles = 120;
// The N of the hole that starts at `offset`.
inline int holeAt(std::string_view text, size_t offset) {
  return static_cast<unsigned char>(text[offset + 1]) - kFirstHole;
}

namespace syntax {

enum class ArithmeticOperator : uint8_t {
  None,
  Comma,
  LogicalOr,
  LogicalAnd,
  BitOr,
  BitXor,
  BitAnd,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  ShiftLeft,
  ShiftRight,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Power,
  Not,
  Complement,
};

struct Expression {
  enum class Kind : uint8_t {
    Number,
    Hole,          // Its index is `number`.
    Variable,      // `name`, perhaps with a subscript.
    Unary,         // op `left`
    Binary,        // `left` op `right`
    Choice,        // `left` ? `right` : `third`
    Assign,        // `left` op= `right`
    PreIncrement,  // `left`, by `number`
    PostIncrement, // The same.
  };

  Kind kind;
  ArithmeticOperator op = ArithmeticOperator::None;
  bool hasSubscript = false;
  int64_t number = 0;
  std::string_view name;
  std::string_view subscript;
  std::string_view errorToken; // What bash would quote if the operation failed.
  Expression *left = nullptr, *right = nullptr, *third = nullptr;
};

} // namespace syntax

// A syntax error is described in `error`. The tree is then null, unless it is a whole expression that bash would have
// evaluated before it met the stray text.
syntax::Expression *parseArithmetic(Arena &arena, std::string_view text, bool allowsHoles, String &error);
String describeArithmeticError(std::string_view text, std::string_view problem, std::string_view token);

} // namespace vshvm
