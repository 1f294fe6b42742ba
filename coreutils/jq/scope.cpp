#include "coreutils/jq/scope.h"

#include "coreutils/jq/builtins/builtins.h"
#include "coreutils/jq/json_parser.h"
#include "vm/kernel/process.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

String expandSearchPath(Host &host, std::string_view path, std::string_view directory) {
  constexpr std::string_view kOrigin = "$ORIGIN/";
  if (path.starts_with("~/"))
    return concat(host.proc.getenv("HOME").value_or(""), path.substr(1));
  if (path.starts_with(kOrigin))
    return concat("/usr/bin/", path.substr(kOrigin.size()));
  return path.starts_with('/') || path == "." || directory.empty() ? String(path) : concat(directory, '/', path);
}

// Fills in the source, or gives an Error.
Value readModule(Host &host, std::string_view name, const Value &metadata, std::string_view suffix,
                 std::string_view directory, Source &source) {
  const Vector<std::string_view> parts = split(name, '/');
  if (contains(name, '\\'))
    return raise(R"(Modules must be named by relative paths using '/', not '\' ()", name, ')');
  if (std::find(parts.begin(), parts.end(), "..") != parts.end())
    return raise("Relative paths to modules may not traverse to parent directories (", name, ')');
  if (std::adjacent_find(parts.begin(), parts.end()) != parts.end())
    return raise("module names must not have equal consecutive components: ", name);

  Value search = metadata.get("search");
  if (!search.isArray())
    search = Value::arrayOf(search.isNull() ? Value(".") : search);
  const size_t ownCount = search.size();
  search.pushAll(moduleSearchPaths(host).items());
  const std::string_view baseName = name.substr(name.rfind('/') + 1);
  for (size_t position = 0; position < search.size(); ++position) {
    if (!search[position].isString())
      continue;
    const String stem =
        concat(expandSearchPath(host, search[position].text(), position < ownCount ? directory : ""), '/', name);
    for (const String &path :
         {concat(stem, suffix), concat(stem, "/jq/main", suffix), concat(stem, '/', baseName, suffix)}) {
      if (const Result<Chunk> text = host.proc.readFile(path)) {
        const Result<String> realPath = host.proc.files().realPath(path);
        source.name = realPath ? *realPath : path;
        source.text = source.storage = text->view();
        return {};
      }
    }
  }
  return raise("module not found: ", name);
}

Binding *findNamed(Scope scope, std::string_view name, bool isLabel) {
  for (; scope; scope = scope->outer) {
    chargeWork(1);
    if (scope->name == name &&
        (isLabel ? scope->kind == Binding::Kind::Label
                 : scope->kind == Binding::Kind::Variable || scope->kind == Binding::Kind::Constant))
      break;
  }
  return scope;
}

} // namespace

Binding *Scopes::findVariable(Scope scope, std::string_view name) {
  if (const size_t colons = name.find("::"); colons != kNotFound && name.substr(0, colons) == name.substr(colons + 2))
    name = name.substr(0, colons);
  return findNamed(scope, name, false);
}

Binding *Scopes::findLabel(Scope scope, std::string_view name) { return findNamed(scope, name, true); }

Binding *Scopes::findFunction(Scope scope, std::string_view name, uint32_t arity, bool followsImports) {
  for (; scope; scope = scope->outer) {
    chargeWork(1);
    if (scope->kind == Binding::Kind::Module && followsImports) {
      const String prefix = concat(scope->name, scope->name.empty() ? "" : "::");
      if (Binding *found =
              name.starts_with(prefix) ? findFunction(scope->inner, name.substr(prefix.size()), arity, false) : nullptr)
        return found;
    } else if (scope->name == name &&
               (scope->kind == Binding::Kind::Definition
                    ? scope->node->count == arity
                    : !arity && (scope->kind == Binding::Kind::Argument || scope->kind == Binding::Kind::Closure))) {
      break;
    }
  }
  return scope;
}

Binding *Scopes::findBuiltin(std::string_view name, uint32_t arity, Dialect dialect) {
  const std::string_view text = findDefinition(name, arity, dialect);
  if (text.empty())
    return nullptr;
  for (Binding *builtin : builtins_)
    if (builtin->node->source->text.data() == text.data())
      return builtin;
  Source &source = syntax_.addSource();
  source.text = text;
  source.isBuiltin = true;
  Node *definition = parse(syntax_, source).body;
  definition->isCalledInside = false;
  return builtins_.emplace_back(add({.kind = Binding::Kind::Definition, .name = name, .node = definition}));
}

Scope Scopes::define(Scope scope, const Node &definition, uint32_t level) {
  scope = add({.outer = scope,
               .kind = Binding::Kind::Definition,
               .name = definition.name,
               .level = level,
               .node = &definition});
  return scope->inner = scope;
}

Scope Scopes::import(Scope scope, const Node &node, std::string_view directory) {
  checkStack();
  hasReadFiles_ = true;
  const bool isData = node.name.starts_with('$');
  const Value &metadata = node.a->value;
  Source &source = syntax_.addSource();
  if (const Value error = readModule(host_, node.value.text(), metadata, isData ? ".json" : ".jq", directory, source);
      error.isError()) {
    if (!metadata.get("optional").isTrue())
      syntax_.report(concat(error[0].text(), '\n'));
    return scope;
  }
  if (isData) {
    Node *data = syntax_.addNode();
    data->kind = NodeKind::Literal;
    data->value = metadata.get("raw").isTrue() ? Value::fromBytes(source.text) : parseAllJson(source.text);
    if (data->value.isError())
      syntax_.report(concat("loading data file ", source.name, ": ", data->value[0].text(), '\n'));
    return add({.outer = scope, .kind = Binding::Kind::Constant, .name = node.name.substr(1), .node = data});
  }
  if (std::find(modulesBeingRead_.begin(), modulesBeingRead_.end(), source.name) != modulesBeingRead_.end()) {
    syntax_.report(concat("circular import of ", source.name, '\n'));
    return scope;
  }
  return add({.outer = scope, .kind = Binding::Kind::Module, .name = node.name, .inner = defineLibrary(source)});
}

Scope Scopes::includeHomeFile(std::string_view text) {
  hasReadFiles_ = true;
  Source &source = syntax_.addSource();
  source.name = expandSearchPath(host_, "~/.jq", {});
  source.text = source.storage = text;
  return add({.kind = Binding::Kind::Module, .inner = defineLibrary(source)});
}

Scope Scopes::defineLibrary(const Source &source) {
  modulesBeingRead_.push_back(source.name);
  Scope inner = nullptr;
  const Node *item = parse(syntax_, source).body;
  for (; item && item->kind == NodeKind::Import; item = item->b)
    inner = import(inner, *item, std::string_view(source.name).substr(0, source.name.rfind('/')));
  for (; item && item->kind == NodeKind::Define; item = item->b)
    inner = define(inner, *item);
  if (item && item->kind != NodeKind::Identity)
    syntax_.report("library should only have function definitions, not a main expression");
  modulesBeingRead_.pop_back();
  return inner;
}

Value moduleSearchPaths(const Host &host) {
  if (host.libraryPaths.empty())
    return Value::arrayOf("~/.jq", "$ORIGIN/../lib/jq", "$ORIGIN/../lib");
  Value paths = Value::array();
  for (const std::string_view path : host.libraryPaths)
    paths.push(Value::fromBytes(path));
  return paths;
}

Value describeModule(Host &host, const Value &name) {
  if (!name.isString())
    return raise("modulemeta input module name must be a string");
  Syntax syntax;
  Source &source = syntax.addSource();
  if (Value error = readModule(host, name.text(), Value::object(), ".jq", {}, source); error.isError())
    return error;
  const jq::Module module = parse(syntax, source);
  Value dependencies = Value::array(), definitions = Value::array();
  const Node *item = module.body;
  for (; item && item->kind == NodeKind::Import; item = item->b) {
    const bool isData = item->name.starts_with('$');
    Value dependency = item->a->value;
    if (!item->name.empty())
      dependency.set("as", Value(item->name.substr(isData)));
    dependency.set("is_data", Value(isData));
    dependency.set("relpath", item->value);
    dependencies.push(std::move(dependency));
  }
  for (; item && item->kind == NodeKind::Define; item = item->b)
    definitions.push(Value(concat(item->name, '/', item->count)));
  Value description = module.metadata.isNull() ? Value::object() : module.metadata;
  description.set("deps", std::move(dependencies));
  description.set("defs", std::move(definitions));
  return description;
}

} // namespace vshvm::jq
