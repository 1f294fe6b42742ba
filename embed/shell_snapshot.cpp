#include "embed/shell_snapshot.h"

namespace vshvm {
namespace {

enum class Shape : uint8_t { None, Scalar, Indexed, Associative };

// The bits of `declare`'s letters, and these two.
constexpr Attributes kStored = ((1U << kAttributeLetters.size()) - 1) | kDeclared | kComputed;
constexpr uint64_t kMostBuckets = uint64_t{1} << 40;

void saveValue(const Value &value, SnapshotWriter &out) {
  if (value.isText())
    out.sharedText(value.view());
  else
    out.unshared(*ValueText(value));
}

void saveVariable(const Variable &variable, SnapshotWriter &out) {
  out.number(variable.attributes & kStored);
  const Shape shape = variable.is(kComputed) || !variable.hasValue() ? Shape::None
                      : variable.indexed                             ? Shape::Indexed
                      : variable.associative                         ? Shape::Associative
                                                                     : Shape::Scalar;
  out.number(static_cast<uint8_t>(shape));
  if (shape == Shape::Scalar) {
    saveValue(variable.value, out);
  } else if (shape == Shape::Indexed) {
    out.number(variable.indexed->size());
    variable.indexed->forEach(0, [&](int64_t index, const Value &value) {
      out.number(index);
      saveValue(value, out);
      return true;
    });
  } else if (shape == Shape::Associative) {
    const Vector<const AssociativeArray::Entry *> entries = variable.associative->entries();
    out.number(variable.associative->bucketCount());
    out.number(entries.size());
    for (size_t i = entries.size(); i > 0; --i) {
      out.text(entries[i - 1]->key.view());
      saveValue(entries[i - 1]->value, out);
    }
  }
}

Value readValue(SnapshotReader &in) {
  const SnapshotReader::Shared text = in.shared();
  Value value = text.whole ? Value(text.whole).slice(text.bytes.data() - text.whole.data(), text.bytes.size())
                           : Value(text.bytes);
  if (text.whole && value.view().data() != text.bytes.data())
    in.countCopy(text.bytes.size());
  return value;
}

void loadVariable(Shell &shell, Slot slot, SnapshotReader &in) {
  Variable variable{.attributes = static_cast<Attributes>(in.number(kStored))};
  const auto shape = static_cast<Shape>(in.number(static_cast<uint8_t>(Shape::Associative)));
  const Attributes kind = variable.attributes & kArray;
  SnapshotReader::require(kind != kArray &&
                          (shape == Shape::None || kind == (shape == Shape::Scalar    ? 0
                                                            : shape == Shape::Indexed ? kIndexed
                                                                                      : kAssociative)));
  if (variable.is(kComputed)) {
    SnapshotReader::require(shape == Shape::None);
    if (shell.variables.stored(slot).is(kComputed))
      shell.variables.changeAttributes(slot, variable.attributes & (kExported | kReadonly));
    return;
  }
  if (shape == Shape::Scalar) {
    variable.value = readValue(in);
  } else if (shape == Shape::Indexed) {
    variable.indexed = makeRef<IndexedArray>();
    for (size_t left = in.count(); left > 0; --left) {
      const auto index = static_cast<int64_t>(in.number(INT64_MAX));
      variable.indexed->at(index) = readValue(in);
    }
  } else if (shape == Shape::Associative) {
    variable.associative = makeRef<AssociativeArray>();
    const uint64_t buckets = in.number(kMostBuckets);
    SnapshotReader::require(std::has_single_bit(buckets));
    variable.associative->setBucketCount(buckets);
    for (size_t left = in.count(); left > 0; --left) {
      const std::string_view key = in.text();
      variable.associative->at(key) = readValue(in);
    }
  }
  shell.variables.replace(slot, std::move(variable));
}

void saveNamed(const Shell &shell, SnapshotWriter &out) {
  // The shell's own are written even when they are unset, since a new shell starts with them.
  for (Slot slot = 0; slot < std::max<Slot>(shell.variables.table().end(), slots::kFirstBuiltin); ++slot) {
    if (slot < slots::kFirstBuiltin || shell.variables.stored(slot).exists()) {
      out.text(shell.nameOf(slot));
      saveVariable(shell.variables.stored(slot), out);
    }
  }
  out.text("");
  for (Slot slot = 0; slot < shell.commands.names().functions.end(); ++slot) {
    if (const Function *function = shell.commands.function(slot)) {
      out.text(shell.nameOf(slot));
      out.text(function->body());
      saveValue(function->source, out);
      out.signedNumber(int64_t{function->definition->line} + function->lineOffset);
      out.number(function->attributes & kStored);
    }
  }
  out.text("");
}

void loadNamed(Shell &shell, SnapshotReader &in) {
  for (std::string_view name; !(name = in.text()).empty();)
    loadVariable(shell, shell.slotOf(name), in);
  for (std::string_view name; !(name = in.text()).empty();) {
    // With the keyword, since a name may be one that only it allows.
    Ref<Function> function = compileFunction(shell, concat("function ", name), concat("() ", in.text()),
                                             {.extglob = true, .utf8 = shell.utf8});
    SnapshotReader::require(bool(function));
    function->name = Value(name);
    function->source = readValue(in);
    function->lineOffset = static_cast<int>(std::clamp<int64_t>(in.signedNumber(), 1, INT32_MAX / 2)) - 1;
    function->attributes = static_cast<Attributes>(in.number(kStored));
    shell.commands.setFunction(shell.slotOf(name), std::move(function));
  }
}

template <class Items, class Save> void saveEach(const Items &items, SnapshotWriter &out, Save save) {
  out.number(items.size());
  for (const auto &item : items)
    save(item);
}

void saveSettings(const Shell &shell, SnapshotWriter &out) {
  const ShellSettings &settings = *shell.settings;
  const auto saveOne = [&](const Value &value) { saveValue(value, out); };
  saveEach(shoptOptions(), out, [&](const ShellOptionInfo &info) {
    out.text(info.name);
    out.flag(shell.is(info.option));
  });
  saveEach(shell.world.builtins, out, [&](const Builtin *builtin) {
    out.text(builtin->name);
    out.flag(shell.commands.builtin(*shell.world.names.find(builtin->name)));
  });
  saveEach(settings.aliases ? settings.aliases->entries : Aliases().entries, out, [&](const Aliases::Entry &alias) {
    out.text(alias.name);
    out.text(alias.text);
  });
  saveEach(settings.hashedCommands, out, [&](const ShellSettings::HashedCommand &command) {
    saveOne(command.name);
    saveOne(command.path);
    out.number(command.hits);
  });
  saveEach(settings.completions, out, [&](const ShellSettings::Completion &completion) {
    saveOne(completion.name);
    saveOne(completion.actions);
    out.number(completion.options);
  });
  saveEach(settings.directoryStack, out, saveOne);
  saveEach(settings.history, out, saveOne);
  out.number(std::min(settings.historySaved, settings.history.size()));
}

void loadSettings(Shell &shell, SnapshotReader &in) {
  for (size_t left = in.count(); left > 0; --left) {
    const std::optional<ShellOption> option = findOption(shoptOptions(), in.text());
    if (const bool isOn = in.flag(); option)
      shell.options.set(*option, isOn);
  }
  ShellSettings &settings = shell.settings.edit();
  for (size_t left = in.count(); left > 0; --left) {
    const std::optional<Slot> slot = shell.world.names.find(in.text());
    if (!in.flag() && slot && shell.world.builtinAt(*slot))
      shell.commands.enableBuiltin(*slot, false);
  }
  for (size_t left = in.count(); left > 0; --left) {
    const std::string_view name = in.text();
    shell.setAlias(name, in.text());
  }
  for (size_t left = in.count(); left > 0; --left)
    settings.hashedCommands.push_back({readValue(in), readValue(in), static_cast<int>(in.number(INT32_MAX - 1))});
  for (size_t left = in.count(); left > 0; --left)
    settings.completions.push_back({readValue(in), readValue(in), static_cast<uint32_t>(in.number(UINT32_MAX))});
  for (Vector<Value> *list : {&settings.directoryStack, &settings.history})
    for (size_t left = in.count(); left > 0; --left)
      list->push_back(readValue(in));
  settings.historySaved = in.number(settings.history.size());
}

} // namespace

void saveShell(const Shell &shell, Nanoseconds now, SnapshotWriter &out) {
  saveNamed(shell, out);
  saveSettings(shell, out);
  out.text(shell.directory.view());
  out.signedNumber(shell.settings->pid ? (now - shell.settings->secondsBase) / kSecond : 0);
  out.flag(shell.random.isSeeded);
  for (const uint32_t number : {shell.random.seed, shell.random.last, shell.optionOffset})
    out.number(number);
}

void loadShell(Shell &shell, SnapshotReader &in) {
  shell.begin("bash", {}, 'c', false);
  loadNamed(shell, in);
  loadSettings(shell, in);
  shell.directory = Value(in.text());
  SnapshotReader::require(shell.directory.view().starts_with('/') || shell.directory.isEmpty());
  shell.settings.edit().secondsBase =
      shell.proc.now() - std::clamp<int64_t>(in.signedNumber(), -INT32_MAX, INT32_MAX) * kSecond;
  shell.random.isSeeded = in.flag();
  for (uint32_t *number : {&shell.random.seed, &shell.random.last, &shell.optionOffset})
    *number = static_cast<uint32_t>(in.number(UINT32_MAX));
}

} // namespace vshvm
