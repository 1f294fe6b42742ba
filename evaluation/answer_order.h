// Puts answers back in the order of their cases. The caller holds a lock.
#pragma once

#include <vshvm/cases.h>

#include <deque>

namespace vshvm::cases {

class AnswerOrder {
public:
  // Writes this answer and those that waited for it, or keeps it. False if there is no room for it yet.
  bool put(size_t index, const std::string &answer, BatchStreams &streams);

private:
  class SpillFile;
  struct Early {
    std::unique_ptr<char[]> bytes;
    std::shared_ptr<SpillFile> file; // In place of `bytes`.
    size_t offset = 0, size = 0;     // The size is 0 until the answer has come.
  };

  bool keep(const std::string &answer, Early &early);

  size_t nextIndex_ = 0;
  std::deque<Early> early_; // From the one after `nextIndex_`.
  size_t bytesInMemory_ = 0;
  std::weak_ptr<SpillFile> spill_;
};

} // namespace vshvm::cases
