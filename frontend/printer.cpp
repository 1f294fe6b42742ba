#include "frontend/printer.h"

#include "base/override.h"
#include "text/quote.h"

namespace vshvm {

using namespace syntax;
using Separator = Node::Separator;

namespace {

constexpr size_t kIndent = 4;
constexpr std::string_view kCaseEndings[] = {";;", ";&", ";;&"}; // By CaseItem::Ending.

bool isVerbatim(const Word &word) { return word.respelt.empty() && !(word.assignment && word.assignment->isArray); }

// Whether just that character stands between it and the next word in the source.
bool isPartedBy(const Word &word, char separator) {
  const char *const end = word.source.data() + word.source.size();
  const uintptr_t gap = reinterpret_cast<uintptr_t>(word.next->source.data()) - reinterpret_cast<uintptr_t>(end);
  return gap == 1 && *end == separator;
}

class Printer {
public:
  Printer(String &out, bool inFunction) : out_(out), inFunction_(inFunction) {}

  void command(const Node &node) {
    if (node.kind == Node::Kind::Simple)
      return simple(node.as<Simple>());
    checkStack();
    switch (node.kind) {
    case Node::Kind::Simple: break;
    case Node::Kind::Pipeline: pipeline(node.as<Pipeline>()); break;
    case Node::Kind::AndOr: list(node.as<List>().items); break;
    case Node::Kind::Group: group(node.as<List>().items); break;
    case Node::Kind::Subshell:
      out_ += "( ";
      list(node.as<List>().items);
      documents();
      out_ += " )";
      break;
    case Node::Kind::If: ifCommand(node.as<If>()); break;
    case Node::Kind::While:
      out_ += node.as<While>().until ? "until " : "while ";
      list(node.as<While>().condition);
      terminate();
      out_ += " do";
      block(node.as<While>().body, "done");
      break;
    case Node::Kind::For:
      heading(node);
      out_ += ';';
      loopBody(node.as<For>().body);
      break;
    case Node::Kind::ArithmeticFor: arithmeticFor(node.as<ArithmeticFor>()); break;
    case Node::Kind::Case: caseCommand(node.as<Case>()); break;
    case Node::Kind::Arithmetic: append(out_, "((", node.as<Arithmetic>().expression->source, "))"); break;
    case Node::Kind::Conditional:
      out_ += "[[ ";
      condition(*node.as<Conditional>().condition);
      out_ += " ]]";
      break;
    case Node::Kind::Function:
      append(out_, "function ", node.as<Named>().name, " () ");
      newline();
      functionBody(*node.as<Named>().body);
      break;
    case Node::Kind::Coproc:
      append(out_, "coproc ", node.as<Named>().name, ' ');
      command(*node.as<Named>().body);
      break;
    }
    redirects(node.redirects, true);
  }

  void heading(const Node &node) {
    if (node.kind == Node::Kind::Case)
      return append(out_, "case ", node.as<Case>().subject->printed(), " in ");
    const For &loop = node.as<For>();
    append(out_, loop.selects ? "select " : "for ", loop.name, loop.hasWords ? " in " : " in \"$@\"");
    words(loop.words, " ");
  }

  void functionBody(const Node &body) {
    const Override inside(inFunction_, true);
    const bool isGroup = body.kind == Node::Kind::Group;
    group(isGroup ? body.as<List>().items : &body);
    if (isGroup)
      redirects(body.redirects, true);
  }

  void substitution(const Node *items) {
    keepsNewlines_ = true;
    const size_t start = out_.size();
    list(items);
    documents();
    if (std::string_view(out_).substr(start).starts_with('(')) // Or it would read as arithmetic.
      out_.insert(start, 1, ' ');
  }

  // Prints the bodies of the here-documents on the line so far, and returns whether there were any.
  bool documents() {
    if (pending_.empty())
      return false;
    out_ += '\n';
    for (const Redirect *redirect : pending_)
      append(out_, redirect->bodySource, redirect->delimiter, '\n');
    pending_.clear();
    followsDocument_ = true;
    return true;
  }

private:
  void newline() {
    out_ += '\n';
    out_.append(depth_ * kIndent, ' ');
  }

  void terminate() {
    if (!documents() && !out_.ends_with('&') && !out_.ends_with('\n'))
      out_ += ';';
  }

  void indented(const Node *items) {
    ++depth_;
    newline();
    list(items);
    --depth_;
  }

  void block(const Node *items, std::string_view closer) {
    indented(items);
    terminate();
    newline();
    out_ += closer;
  }

  void loopBody(const Node *items) {
    newline();
    out_ += "do";
    block(items, "done");
  }

  void list(const Node *items) {
    for (const Node *item = items; item; item = item->next) {
      command(*item);
      if (item->separator == Separator::Background) {
        out_ += " &";
        documents();
        out_ += item->next ? " " : "";
      } else if (item->separator == Separator::And || item->separator == Separator::Or) {
        out_ += item->separator == Separator::And ? " && " : " || ";
        out_ += documents() ? " " : "";
      } else if (item->next && keepsNewlines_ && !inFunction_ && item->separator == Separator::Newline) {
        if (!documents())
          out_ += '\n';
      } else if (item->next) {
        // In a function, bash leaves out the first semicolon after a here-document.
        if (!std::exchange(followsDocument_, false) || !inFunction_ || !pending_.empty())
          terminate();
        followsDocument_ = followsDocument_ && item == items; // A later item has its documents printed before this.
        if (inFunction_)
          newline();
        else
          out_ += ' ';
      }
    }
  }

  void group(const Node *items) {
    out_ += "{ ";
    if (inFunction_) {
      indented(items);
      documents();
      newline();
    } else {
      list(items);
      terminate();
      out_ += ' ';
    }
    out_ += '}';
  }

  void word(const Word &word) {
    if (!word.assignment || !word.assignment->isArray) {
      out_ += word.printed();
      return;
    }
    out_ += word.source.substr(0, word.source.find("=(") + 2);
    words(word.assignment->elements, " ");
    out_ += ')';
  }

  void words(const Word *first, std::string_view separator) {
    for (const Word *each = first; each; each = each->next) {
      if (isVerbatim(*each)) {
        const char *const start = each->source.data();
        while (separator.size() == 1 && each->next && isVerbatim(*each->next) && isPartedBy(*each, separator[0]))
          each = each->next;
        out_ += textBetween(start, each->source.data() + each->source.size());
      } else {
        word(*each);
      }
      if (each->next)
        out_ += separator;
    }
  }

  void simple(const Simple &node) {
    if (node.assignments)
      words(node.assignments, " ");
    if (node.assignments && node.words)
      out_ += ' ';
    if (node.words)
      words(node.words, " ");
    redirects(node.redirects, node.assignments || node.words);
  }

  void redirects(const Redirect *first, bool followsText) {
    for (const Redirect *each = first; each; each = each->next) {
      if (each != first || followsText)
        out_ += ' ';
      redirect(*each);
    }
  }

  void redirect(const Redirect &node) {
    const std::string_view target = node.target->printed();
    const bool copies = copiesDescriptor(node.kind);
    const bool namesDescriptor = copies && (target.ends_with('-') || isAllDigits(target));
    if (!node.variable.empty())
      append(out_, '{', node.variable, '}');
    else if (node.descriptor != defaultDescriptor(node.kind) || namesDescriptor)
      append(out_, node.descriptor);
    out_ += copies && target == "-" ? ">&" : kRedirectSpellings[static_cast<int>(node.kind)];
    if (!node.isHereDocument())
      return append(out_, copies ? "" : " ", target);
    if (node.isQuoted)
      appendSingleQuoted(out_, node.delimiter);
    else
      out_ += node.delimiter;
    pending_.push_back(&node);
  }

  void pipeline(const Pipeline &node) {
    append(out_, node.timed ? "time " : "", node.portableTime ? "-p " : "", node.negated ? "! " : "");
    for (const Node *stage = node.stages; stage; stage = stage->next) {
      command(*stage);
      if (stage->next) {
        out_ += " |";
        out_ += documents() ? "  " : " ";
      }
    }
  }

  void ifCommand(const If &node) {
    out_ += "if ";
    list(node.condition);
    terminate();
    out_ += " then";
    block(node.then, node.otherwise ? "else" : "fi");
    if (node.otherwise)
      block(node.otherwise, "fi");
  }

  void arithmeticFor(const ArithmeticFor &node) {
    const auto clause = [](const Word *expression) {
      const std::string_view text = expression->source;
      return trim(text).empty() ? "1" : text.substr(text.find_first_not_of(" \t"));
    };
    append(out_, "for ((", clause(node.start), "; ", clause(node.condition), "; ", clause(node.step), "))");
    loopBody(node.body);
  }

  void caseCommand(const Case &node) {
    heading(node);
    ++depth_;
    for (const CaseItem *item = node.items; item; item = item->next) {
      newline();
      words(item->patterns, " | ");
      out_ += ')';
      if (item->body)
        indented(item->body);
      else
        out_ += '\n';
      documents();
      newline();
      out_ += kCaseEndings[static_cast<int>(item->ending)];
    }
    --depth_;
    newline();
    out_ += "esac";
  }

  void condition(const Condition &node) {
    checkStack();
    switch (node.kind) {
    case Condition::Kind::Unary: return append(out_, node.op, ' ', node.left->printed());
    case Condition::Kind::Binary: return append(out_, node.left->printed(), ' ', node.op, ' ', node.right->printed());
    case Condition::Kind::Not: out_ += "! "; return condition(*node.operands);
    case Condition::Kind::Group:
      out_ += "( ";
      condition(*node.operands);
      out_ += " )";
      return;
    case Condition::Kind::And:
    case Condition::Kind::Or:
      for (const Condition *operand = node.operands; operand; operand = operand->next) {
        condition(*operand);
        if (operand->next)
          out_ += node.kind == Condition::Kind::And ? " && " : " || ";
      }
    }
  }

  String &out_;
  bool inFunction_;
  bool keepsNewlines_ = false, followsDocument_ = false;
  size_t depth_ = 0;
  Vector<const Redirect *> pending_;
};

} // namespace

void printCommand(String &out, const Node &command, bool withDocuments) {
  Printer printer(out, false);
  printer.command(command);
  if (withDocuments)
    printer.documents();
}

void printHeading(String &out, const Node &command) { Printer(out, false).heading(command); }

void printSubstitution(String &out, const Node *items) { Printer(out, false).substitution(items); }

void printFunctionBody(String &out, const Node &body) {
  Printer printer(out, true);
  printer.functionBody(body);
  printer.documents();
}

} // namespace vshvm
