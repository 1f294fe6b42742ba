// The syntax tree. Nodes live in an arena, point into the source, and are chained through `next`.
#pragma once

#include <cstdint>
#include <string_view>

namespace vshvm::syntax {

struct Node;
struct Parameter;
struct Word;

struct Part {
  enum class Kind : uint8_t {
    Literal,       // `text`, which is quoted only if its surroundings are.
    Quoted,        // `text`, from '...', $'...' or a backslash.
    DoubleQuoted,  // `inner`
    Parameter,     // `parameter`
    Arithmetic,    // `inner`
    Command,       // $(`body`)
    Backquoted,    // `text`, which is parsed later because its errors are raised only when it is reached.
    ProcessInput,  // <(`body`)
    ProcessOutput, // >(`body`)
    Error,         // `text` is the message to raise when it is reached.
    CommandError,  // The same for a mistake in a command, on the line of `body`.
  };

  Kind kind;
  std::string_view text;
  union {
    Part *inner = nullptr;
    Parameter *parameter;
    Node *body;
  };
  Part *next = nullptr;
};

struct Parameter {
  enum class Operator : uint8_t {
    None,
    Length,      // ${#x}
    Keys,        // ${!x[@]}
    Names,       // ${!x@}
    Default,     // -
    Assign,      // =
    Require,     // ?
    Alternative, // +
    RemovePrefix,
    RemoveSuffix,
    Replace,
    ChangeCase,
    Substring,
    Transform, // @
  };

  std::string_view name;
  Operator op = Operator::None;
  char all = 0;         // '@' or '*' as the subscript, or after the prefix of Names.
  char letter = 0;      // Which Replace (/, # or %), ChangeCase (^, `,` or ~) or Transform.
  bool doubled = false; // ##, %%, ^^ and the like.
  bool colon = false;
  bool indirect = false;
  bool hasSubscript = false;
  bool hasSecond = false;
  bool isBraced = false;
  Part *subscript = nullptr;
  Part *first = nullptr;
  Part *second = nullptr;
  std::string_view lengthSource; // Of a Substring.
};

// NAME[SUBSCRIPT]+=VALUE, or [SUBSCRIPT]=VALUE inside an array.
struct Assignment {
  std::string_view name;
  bool hasSubscript = false;
  bool appends = false;
  bool isArray = false;
  Part *subscript = nullptr;
  Part *value = nullptr;
  Word *elements = nullptr;
};

struct Word {
  std::string_view source;
  Part *parts = nullptr;
  Assignment *assignment = nullptr; // In place of `parts`.
  Word *next = nullptr;
  std::string_view respelt;  // Empty unless bash prints it otherwise than it was written.
  bool maySubstitute = true; // False if it is known to hold no command or process substitution.

  std::string_view printed() const { return respelt.empty() ? source : respelt; }
  // Its text if nothing in it is quoted or expanded, and otherwise empty.
  std::string_view plainText() const {
    return parts && !parts->next && parts->kind == Part::Kind::Literal ? parts->text : std::string_view();
  }
};

enum class RedirectKind : uint8_t {
  Read,         // <
  Write,        // >
  Append,       // >>
  Clobber,      // >|
  ReadWrite,    // <>
  WriteBoth,    // &>
  AppendBoth,   // &>>
  CopyInput,    // <&
  CopyOutput,   // >&
  HereString,   // <<<
  HereDocument, // <<
  HereIndented, // <<-
};

inline constexpr std::string_view kRedirectSpellings[] = {"<",   ">",  ">>", ">|",  "<>", "&>",
                                                          "&>>", "<&", ">&", "<<<", "<<", "<<-"};

constexpr bool copiesDescriptor(RedirectKind kind) {
  return kind == RedirectKind::CopyInput || kind == RedirectKind::CopyOutput;
}

constexpr int defaultDescriptor(RedirectKind kind) {
  return kRedirectSpellings[static_cast<int>(kind)][0] == '<' ? 0 : 1;
}

struct Redirect {
  RedirectKind kind;
  int descriptor = 0;
  std::string_view variable; // {variable}>
  Word *target = nullptr;
  // For a here-document.
  std::string_view delimiter;
  std::string_view bodySource;
  Part *body = nullptr;
  int line = 0;
  bool isQuoted = false;
  Redirect *next = nullptr;
  Redirect *nextPending = nullptr;

  bool isHereDocument() const { return kind >= RedirectKind::HereDocument; }
};

struct Node {
  enum class Kind : uint8_t {
    Simple,
    Pipeline,
    AndOr,
    Group,
    Subshell,
    If,
    While,
    For,
    ArithmeticFor,
    Case,
    Arithmetic,
    Conditional,
    Function,
    Coproc,
  };
  // What follows it in a list.
  enum class Separator : uint8_t { Semicolon, Newline, Background, And, Or };

  Kind kind = Kind::Simple;
  Separator separator = Separator::Semicolon;
  int line = 0;
  Redirect *redirects = nullptr;
  Node *next = nullptr;

  template <class T> const T &as() const { return static_cast<const T &>(*this); }
};

struct Simple : Node {
  Word *assignments = nullptr;
  Word *words = nullptr;
};

struct Pipeline : Node {
  Node *stages = nullptr;
  bool negated = false;
  bool timed = false;
  bool portableTime = false;
};

// AndOr, Group and Subshell.
struct List : Node {
  Node *items = nullptr;
};

struct If : Node {
  Node *condition = nullptr, *then = nullptr, *otherwise = nullptr;
};

struct While : Node {
  Node *condition = nullptr, *body = nullptr;
  bool until = false;
};

struct For : Node {
  std::string_view name;
  Word *words = nullptr;
  Node *body = nullptr;
  bool hasWords = false;
  bool selects = false;
};

struct ArithmeticFor : Node {
  Word *start = nullptr, *condition = nullptr, *step = nullptr;
  Node *body = nullptr;
};

struct CaseItem {
  enum class Ending : uint8_t { Break, FallThrough, TestNext };

  Word *patterns = nullptr;
  Node *body = nullptr;
  Ending ending = Ending::Break;
  CaseItem *next = nullptr;
};

struct Case : Node {
  Word *subject = nullptr;
  CaseItem *items = nullptr;
};

struct Arithmetic : Node {
  Word *expression = nullptr;
};

struct Condition {
  enum class Kind : uint8_t { Unary, Binary, Not, And, Or, Group };

  Kind kind;
  std::string_view op;
  Word *left = nullptr, *right = nullptr;
  Condition *operands = nullptr;
  Condition *next = nullptr;
};

struct Conditional : Node {
  Condition *condition = nullptr;
};

// Function and Coproc.
struct Named : Node {
  std::string_view name;
  Node *body = nullptr;
  bool hasValidName = true;
  int lastLine = 0;
};

// Adds to the end of a `next` chain.
template <class T> class Chain {
public:
  explicit Chain(T *&first) : end_(&first) {
    while (*end_)
      end_ = &(*end_)->next;
  }
  T *add(T *item) {
    *end_ = item;
    end_ = &item->next;
    return item;
  }

private:
  T **end_;
};

} // namespace vshvm::syntax
