// What reading ahead in a file and in a tree have in common.
#pragma once

#include "base/chunk.h"

namespace vshvm {

// What was read ahead is good only while this stays the same. It counts the changes made through any mount.
uint64_t hostChangeCount();
void noteHostChange();

// A block of kChunkSize that costs memory but no work. Null unless there is memory to spare.
Ref<Block> makeBlockForHelpers();

} // namespace vshvm
