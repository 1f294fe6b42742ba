// An associative array: a plain vector for the subscripts 1 to n, and a hash table in order of insertion for the rest.
#pragma once

#include "coreutils/awk/value.h"

namespace vshvm::awk {

// A subscript. Text that spells an integer is that integer.
struct Key {
  explicit Key(int64_t integer) : integer(integer) {}
  explicit Key(std::string_view spelling) : text(spelling), isText(true) {
    if (!spelling.empty() && spelling[0] <= '9' && spelling[0] >= '-')
      takeInteger();
  }
  // Whether a number can stand for itself.
  static bool isInteger(double number) {
    return number > -1e15 && number < 1e15 && number == static_cast<double>(static_cast<int64_t>(number));
  }

  std::string_view text;
  int64_t integer = 0;
  bool isText = false;

private:
  void takeInteger();
};

class Array : public Owner {
public:
  Array() : Owner(Type::Array) {}
  static void destroy(Array *array) noexcept;

  size_t size() const { return size_; }
  // These point into the array, until it next changes.
  Value *find(const Key &key) {
    if (!key.isText && static_cast<uint64_t>(key.integer) - 1 < dense_.size())
      return dense_[key.integer - 1].kind() == Kind::Absent ? nullptr : &dense_[key.integer - 1];
    return findHashed(key);
  }
  Value &operator[](const Key &key) {
    Value *found = find(key);
    return found ? *found : insert(key);
  }
  Value &operator[](int64_t index) { return (*this)[Key(index)]; }
  Value &operator[](std::string_view name) { return (*this)[Key(name)]; }
  // Gives an element of this array a value.
  void assign(Value &element, const Value &value) {
    if (!value.pinsMore())
      element = value;
    else
      element = element.kind() == Kind::Untyped ? keep(value.text(), value.kind())
                                                : Value::copyOf(value.text(), value.kind());
  }
  void erase(const Key &key);
  void clear();
  // Leaves just the subscripts 1 to `count`, for the caller to give values.
  std::span<Value> makeList(size_t count);
  std::span<Value> list() { return dense_; }

  // Numbers and strings, in the order that gawk would visit them.
  Vector<Value> keys() const;

private:
  struct Entry {
    Value key; // A Number, a String, or Absent once erased.
    Value value;
  };
  struct Slot {
    uint32_t hash = 0;
    uint32_t entry = 0; // From 1.
  };

  Value keep(std::string_view text, Kind kind);
  Value *findHashed(const Key &key);
  Entry *findEntry(const Key &key);
  Value &insert(const Key &key);
  Value &insertHashed(const Key &key);
  void place(Slot slot);
  void rebuildSlots();
  void dissolveDense();

  Vector<Value> dense_;
  Vector<Entry> entries_;
  Vector<Slot> slots_;
  Value pool_;
  size_t size_ = 0, holes_ = 0;
  bool hasErased_ = false;
  bool startedWithIndex_ = false; // Its first subscript was an integer that is not negative.
  Array *nextToDestroy_ = nullptr;
};

// Puts subscripts, given in order of insertion, in gawk's order.
void orderAsGawk(std::span<const Value *> keys, bool startedWithIndex);

} // namespace vshvm::awk
