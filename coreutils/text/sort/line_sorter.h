// Collects lines and writes them in order.
#pragma once

#include "coreutils/text/sort/keys.h"
#include "coreutils/text/sort/radix.h"

namespace vshvm {

struct SortOrder {
  Vector<SortKey> keys; // With none, whole lines are compared.
  std::optional<char> separator;
  bool isReversed = false; // For whole lines, which also decide between equal keys unless the order is stable.
  bool isStable = false;
  bool isUnique = false;
  char terminator = '\n';
  uint64_t seed = 0;
};

class LineSorter {
public:
  LineSorter(Process &proc, const SortOrder &order);

  void read(Reader &input);
  void sort();
  void write(Writer &out);
  // With a line under each that marks its keys.
  void writeAnnotated(Writer &out);

private:
  // A line that is held, and how many times it came.
  using Line = SortItem;
  // A short line itself, or the hash of a longer one. So counting a short line touches nothing else.
  struct Fingerprint {
    uint64_t low = 0, high = 0;

    static Fingerprint of(std::string_view paddedLine);
    size_t hash() const;
  };
  struct Slot {
    Fingerprint fingerprint;
    uint32_t line = 0;
    uint32_t count = 0; // 0 if the slot is free.
  };

  void add(std::string_view line);
  void addBlock(size_t size);
  bool countAgain(std::string_view line);
  void growTable();
  void stopCounting();
  char *store(size_t size);
  size_t encodeKeys(std::span<Line> lines);
  void encodeKeysInBatches();
  void sortByKeys();

  Process &proc_;
  const SortOrder &order_;
  RadixSorter radix_;
  Vector<Line> lines_;
  Vector<Ref<Block>> blocks_;
  size_t storedSize_ = 0;
  char *free_ = nullptr, *freeEnd_ = nullptr;

  // While most lines are repeats, as before `uniq -c`, each is kept and sorted only once.
  bool countsRepeats_;
  uint64_t lineCount_ = 0;
  size_t slotsInUse_ = 0;
  Vector<Slot> table_; // Open addressing.
};

} // namespace vshvm
