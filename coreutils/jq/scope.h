// What the names of a program mean at each place in it.
#pragma once

#include "coreutils/jq/host.h"

namespace vshvm::jq {

// A scope is its innermost binding, which links to the others. Null is the scope of the builtins.
struct Binding : Metered {
  enum class Kind : uint8_t {
    Variable,
    Constant, // A variable whose value is known: `node` is a Literal.
    Label,
    Definition, // `node` is its Define, and `inner` the scope of its body. A builtin is not in that.
    Argument,   // Of an inlined call: `node`, to be compiled in the scope `inner`.
    Closure,    // An argument that is in two slots at run time.
    Module,     // The definitions of the scope `inner`, with `name` and :: before their names.
  };
  static constexpr uint32_t kNotCompiled = UINT32_MAX;

  Binding *outer = nullptr;
  Kind kind = Kind::Variable;
  std::string_view name;
  uint32_t level = 0; // How many functions enclose the frame that it lives in.
  uint32_t slot = 0;
  uint32_t function = kNotCompiled;
  const Node *node = nullptr;
  Binding *inner = nullptr;
};

using Scope = Binding *;

// Owns the bindings of one compilation, and reads builtin definitions and modules as they are needed.
class Scopes {
public:
  Scopes(Syntax &syntax, Host &host) : syntax_(syntax), host_(host) {}

  Scope add(const Binding &binding) { return bindings_.emplace_back(std::make_unique<Binding>(binding)).get(); }
  Scope define(Scope scope, const Node &definition, uint32_t level = 0);
  // Adds what an Import node brings in.
  Scope import(Scope scope, const Node &node, std::string_view directory);
  // The outermost scope, with the definitions of ~/.jq.
  Scope includeHomeFile(std::string_view text);

  static Binding *findVariable(Scope scope, std::string_view name);
  static Binding *findLabel(Scope scope, std::string_view name);
  // A Definition, Argument or Closure that the program itself has.
  static Binding *findFunction(Scope scope, std::string_view name, uint32_t arity, bool followsImports = true);
  // A builtin that is written in jq.
  Binding *findBuiltin(std::string_view name, uint32_t arity, Dialect dialect);

  // Then the program depends on more than its text.
  bool hasReadFiles() const { return hasReadFiles_; }

private:
  Scope defineLibrary(const Source &source);

  Syntax &syntax_;
  Host &host_;
  Vector<std::unique_ptr<Binding>> bindings_;
  Vector<Binding *> builtins_;
  Vector<std::string_view> modulesBeingRead_;
  bool hasReadFiles_ = false;
};

// As `modulemeta`.
Value describeModule(Host &host, const Value &name);
Value moduleSearchPaths(const Host &host);

} // namespace vshvm::jq
