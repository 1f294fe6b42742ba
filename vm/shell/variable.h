// One variable, and the table that holds them.
#pragma once

#include "base/check.h"
#include "vm/shell/arrays.h"
#include "vm/shell/names.h"

#include <algorithm>

namespace vshvm {

using Attributes = uint32_t;
inline constexpr Attributes kIndexed = 1 << 0, kAssociative = 1 << 1, kInteger = 1 << 2, kNameref = 1 << 3,
                            kReadonly = 1 << 4, kTraced = 1 << 5, kExported = 1 << 6, kCapitalized = 1 << 7,
                            kLowerCase = 1 << 8, kUpperCase = 1 << 9;
// The letter of each bit above, in the order that `declare -p` prints them.
inline constexpr std::string_view kAttributeLetters = "aAinrtxclu";
inline constexpr Attributes kDeclared = 1 << 10;     // It exists even if it has no value.
inline constexpr Attributes kComputed = 1 << 11;     // Its value is made when it is read.
inline constexpr Attributes kTemporary = 1 << 12;    // From an assignment in front of a command.
inline constexpr Attributes kStays = 1 << 13;        // A temporary one that `export` or `readonly` has made to last.
inline constexpr Attributes kWasTemporary = 1 << 14; // A local that took the place of a temporary one.
inline constexpr Attributes kArray = kIndexed | kAssociative, kAnyCase = kCapitalized | kLowerCase | kUpperCase;

struct HiddenVariable;

// The top of one name's stack of bindings. `value` is unset in an array, and an array that is only declared is null.
struct Variable {
  Value value;
  Attributes attributes = 0;
  uint32_t scope = 0; // 0 is global.
  Ref<IndexedArray> indexed;
  Ref<AssociativeArray> associative;
  Ref<HiddenVariable> hidden;

  bool is(Attributes any) const { return attributes & any; }
  bool hasValue() const { return !value.isUnset() || indexed || associative; }
  bool exists() const { return hasValue() || attributes; }
  void clear() { *this = {.scope = scope, .hidden = std::move(hidden)}; }
  // A scalar value becomes the first element.
  void makeArray(Attributes kind);
  // Its value or its elements, and nothing else.
  [[gnu::always_inline]] void takeContents(Variable &&other) {
    value = std::move(other.value);
    indexed = std::move(other.indexed);
    associative = std::move(other.associative);
  }
  [[gnu::always_inline]] void dropContents() {
    value = {};
    indexed = nullptr;
    associative = nullptr;
  }
  bool isConsistent() const;
};

struct HiddenVariable : Counted {
  // Without recursion, since a chain is as long as the call stack is deep.
  static void destroy(HiddenVariable *first) {
    while (first) {
      HiddenVariable *next = first->variable.hidden.leak();
      delete first;
      first = next && next->release() ? next : nullptr;
    }
  }

  uint32_t optionOffset = 0; // Where `getopts` was within a word, which belongs to a hidden OPTIND.
  Variable variable;
};

// A table by slot whose copies share structure: a copy takes one reference, and a write copies at most one page and
// the list of pages.
template <class T> class SlotTable {
public:
  // Null where nothing was ever written.
  const T *find(Slot slot) const {
    const size_t page = slot / kPageSize;
    return page < pageCount_ && pages_[page] ? &pages_[page]->items[slot % kPageSize] : nullptr;
  }
  // Null unless it can be written without copying anything.
  T *findUnshared(Slot slot) {
    const size_t page = slot / kPageSize;
    if (page >= pageCount_ || root_->isShared() || !pages_[page] || pages_[page]->isShared()) [[unlikely]]
      return nullptr;
    return &pages_[page]->items[slot % kPageSize];
  }
  T &edit(Slot slot) {
    T *item = findUnshared(slot);
    return item ? *item : unshare(slot);
  }
  // One past the last slot that may be in use.
  Slot end() const { return static_cast<Slot>(pageCount_ * kPageSize); }

  void makeImmortal() const {
    root_->makeImmortal();
    for (const Ref<Page> &page : root_->pages)
      if (page)
        page->makeImmortal();
  }

private:
  static constexpr size_t kPageSize = 8;
  struct Page : Counted {
    T items[kPageSize];
  };
  struct Root : Counted {
    Vector<Ref<Page>> pages;
  };

  [[gnu::noinline]] T &unshare(Slot slot) {
    const size_t count = std::max(pageCount_, slot / kPageSize + 1);
    if (!root_ || root_->isShared()) {
      Ref<Root> copy = makeRef<Root>();
      copy->pages.resize(count);
      std::copy_n(pages_, pageCount_, copy->pages.begin());
      root_ = std::move(copy);
    } else {
      root_->pages.resize(count);
    }
    pages_ = root_->pages.data();
    pageCount_ = count;
    Ref<Page> &page = pages_[slot / kPageSize];
    if (!page)
      page = makeRef<Page>();
    return page.edit().items[slot % kPageSize];
  }

  Ref<Root> root_;
  Ref<Page> *pages_ = nullptr; // These two repeat what `root_` holds, to spare each look-up a load.
  size_t pageCount_ = 0;
};

// A variable, one of its elements, or all of them.
struct Target {
  enum class Kind : uint8_t { Whole, Element, Each, Joined };

  Slot slot = 0;
  Kind kind = Kind::Whole;
  Value subscript;       // Expanded, but not yet evaluated.
  bool isGlobal = false; // It is what a function's nameref to its own name refers to.

  bool isAll() const { return kind >= Kind::Each; }
  // For one that is.
  std::string_view allSign() const { return kind == Kind::Each ? "@" : "*"; }
  String describe(const Names &names) const;
};

} // namespace vshvm
