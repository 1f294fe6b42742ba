// In yq an alias is its anchor's node, and a merged member is the node in the mapping that it came from. Here each is a
// copy, and its layout has the value that it had when it last agreed with its anchor. So an edit through one shows as a
// difference from that.
#include "coreutils/jq/yq/layout.h"

#include "coreutils/jq/json_printer.h"

#include <algorithm>
#include <map>

namespace vshvm::jq {
namespace {

template <class T> using ById = std::map<uint32_t, T, std::less<>, Allocator<std::pair<const uint32_t, T>>>;

bool isUnchanged(const Value &old, const Value &now) {
  if (old.isContainer() || now.isContainer())
    return equals(old, now);
  return old.kind() == now.kind() && toText(old).hasSameText(toText(now));
}

// Of two values that are equal: whether their mappings have their keys in one order.
bool hasSameOrder(const Value &left, const Value &right) {
  checkStack();
  if (!left.isContainer() || left.slots() == right.slots())
    return true;
  chargeWork(left.size());
  for (size_t position = 0; position < left.size(); ++position) {
    if (left.isObject() && !left.members()[position].key.hasSameText(right.members()[position].key))
      return false;
    if (!hasSameOrder(left.child(position), right.child(position)))
      return false;
  }
  return true;
}

// Does to `target` what turned `old` into `now`.
void repeatEdit(Value &target, const Value &old, const Value &now) {
  checkStack();
  if (isUnchanged(old, now))
    return;
  if (!target.isObject() || !old.isObject() || !now.isObject()) {
    target = now;
    return;
  }
  for (const Member &member : old.members())
    if (!now.find(member.key))
      target.erase(member.key);
  for (const Member &member : now.members()) {
    chargeWork(8);
    const size_t position = old.positionOf(member.key);
    if (position == kNotFound)
      target.place(member.key) = member.value;
    else if (!isUnchanged(old.child(position), member.value))
      repeatEdit(target.place(member.key), old.child(position), member.value);
  }
}

class AliasFollower {
public:
  AliasFollower(Layouts &layouts, bool hasChanges) : layouts_(layouts), hasChanges_(hasChanges) {}

  Value follow(const Value &root) {
    findEdits(layouts_.root(root));
    return hasChanges_ ? update(root, root.origin()) : root;
  }

private:
  struct Edit {
    Value old, now;
  };
  struct Anchored {
    Value value;
    uint32_t body;
  };

  static uint32_t anchorIdOf(const Placed &node) {
    return node.place.notes().anchor.empty() ? 0 : node.place.notes().anchorId;
  }
  static uint32_t aliasIdOf(const Placed &node) { return node.alias().empty() ? 0 : node.own.notes().anchorId; }

  void noteEdit(uint32_t id, Value old, Value now) {
    edits_[id].push_back({std::move(old), std::move(now)});
    hasChanges_ = true;
  }

  void findEdits(const Placed &node) {
    checkStack();
    chargeWork(4);
    const Value &value = node.value, &old = node.own.value;
    const bool isSameCollection = value.isContainer() && old.isContainer() && value.slots() == old.slots();
    if (anchorIdOf(node) && !value.isIdenticalTo(node.place.value))
      hasChanges_ = true;
    if (!value.isContainer() || (isSameCollection && value.size() == old.size()))
      return;
    if (aliasIdOf(node))
      noteEdit(aliasIdOf(node), old, value);
    for (size_t position = 0; position < value.size(); ++position) {
      const Placed child = layouts_.child(node, position);
      if (child.place.isMerged && value.isObject() && value.origin() && !isUnchanged(child.place.value, child.value))
        noteMergedEdit(node.body, value.members()[position].key, child);
      findEdits(child);
    }
  }

  void noteMergedEdit(const Layout &mapping, const Value &key, const Placed &member) {
    for (const uint32_t number : mapping.notes().merged) {
      const Layout &source = layouts_[number];
      if (!source.value.isObject() || !source.value.find(key))
        continue;
      Value old = Value::object(), now = Value::object();
      old.place(key) = member.place.value;
      now.place(key) = member.value;
      return noteEdit(source.notes().anchorId, std::move(old), std::move(now));
    }
  }

  // An anchor comes before its aliases.
  Value update(Value value, uint32_t place) {
    checkStack();
    chargeWork(8);
    if (const Placed node = layouts_.placed(value, place); aliasIdOf(node))
      return updateAlias(value);
    const uint32_t id = anchorIdOf(layouts_.placed(value, place));
    if (const auto found = edits_.find(id); id && found != edits_.end()) {
      const uint32_t origin = value.origin();
      for (const Edit &edit : found->second)
        repeatEdit(value, edit.old, edit.now);
      value.setOrigin(origin);
    }
    if (value.isContainer())
      value = updateChildren(value, layouts_.bodyOf(value, place));
    if (id)
      anchors_[id] = {value, layouts_.bodyOf(value, place)};
    return value;
  }

  Value updateAlias(const Value &alias) {
    const Layout &layout = layouts_[alias.origin()];
    const auto found = anchors_.find(layout.notes().anchorId);
    if (found == anchors_.end())
      return alias;
    const auto &[target, body] = found->second;
    if (isUnchanged(target, alias) && isUnchanged(target, layout.value) && hasSameOrder(target, alias))
      return alias;
    return layouts_.makeAlias(layouts_.add(layout), target, body);
  }

  Value updateChildren(const Value &collection, uint32_t body) {
    Value updated = collection;
    for (size_t position = 0; position < collection.size(); ++position) {
      const uint32_t place = layouts_.placeOf(layouts_[body], collection, position);
      if (layouts_[place].isMerged)
        continue;
      Value child = update(collection.child(position), place);
      if (!child.isIdenticalTo(collection.child(position)))
        updated.editChild(position) = std::move(child);
    }
    return updated.isObject() && updated.origin() ? updateMerged(updated, body) : updated;
  }

  Value updateMerged(const Value &mapping, uint32_t body) {
    const Layout &layout = layouts_[body];
    Vector<uint32_t> sources;
    for (const uint32_t number : layout.notes().merged) {
      const Value &source = layouts_[number].value;
      if (!anchors_.contains(layouts_[number].notes().anchorId) || !hasAllKeys(mapping, source))
        return mapping;
      sources.push_back(updateAlias(source).origin());
    }
    if (sources == layout.notes().merged)
      return mapping;
    const uint32_t number = layouts_.add(layout);
    layouts_[number].editNotes().merged = std::move(sources);
    layouts_[number].children.clear();
    Value own = Value::object();
    for (size_t position = 0; position < mapping.size(); ++position) {
      const uint32_t place = layouts_.placeOf(layout, mapping, position);
      if (layouts_[place].isMerged)
        continue;
      own.place(mapping.members()[position].key) = mapping.child(position);
      layouts_[number].children.push_back(place);
    }
    return layouts_.addMerged(own, number);
  }

  Layouts &layouts_;
  ById<Vector<Edit>> edits_;
  ById<Anchored> anchors_; // Those passed so far.
  bool hasChanges_;
};

} // namespace

bool hasAllKeys(const Value &mapping, const Value &other) {
  if (!other.isObject())
    return false;
  chargeWork(other.size());
  return std::all_of(other.members().begin(), other.members().end(),
                     [&](const Member &member) { return mapping.find(member.key); });
}

Value Layouts::makeAlias(uint32_t number, const Value &target, uint32_t body) {
  hasAliases = true;
  all_[number].editNotes().target = body;
  return attach(target, number);
}

Value Layouts::addMerged(const Value &ownMembers, uint32_t number) {
  const Notes &notes = all_[number].notes();
  const Vector<uint32_t> ownPlaces = std::move(all_[number].children);
  Vector<uint32_t> children;
  Value mapping = Value::object(ownMembers.size());
  const auto addOwn = [&](size_t start, size_t end) {
    for (size_t position = start; position < end; ++position) {
      mapping.place(ownMembers.members()[position].key) = ownMembers.child(position);
      children.push_back(ownPlaces[position]);
    }
  };
  const size_t before = std::min<size_t>(notes.mergePosition, ownMembers.size());
  addOwn(0, before);
  for (const uint32_t sourceNumber : notes.merged) {
    const Placed source = root(all_[sourceNumber].value);
    for (size_t position = 0; source.value.isObject() && position < source.value.size(); ++position) {
      chargeWork(8);
      const Member &member = source.value.members()[position];
      if (mapping.find(member.key) || ownMembers.find(member.key))
        continue;
      Layout place;
      place.value = member.value;
      const Layout &sourcePlace = child(source, position).place;
      place.keyStyle = sourcePlace.keyStyle;
      if (sourcePlace.notes().key)
        place.editNotes().key = sourcePlace.notes().key;
      place.isMerged = true;
      mapping.place(member.key) = member.value;
      children.push_back(add(std::move(place)));
    }
  }
  addOwn(before, ownMembers.size());
  all_[number].children = std::move(children);
  return attach(std::move(mapping), number);
}

Value Layouts::followAliases(const Value &root) {
  return hasAliases ? AliasFollower(*this, hidesEdits_).follow(root) : root;
}

} // namespace vshvm::jq
