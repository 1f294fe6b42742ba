// What libgit2 allocates during one command. It has no way to be interrupted and is not safe when malloc fails, so once
// the command is ended an allocation throws right through it. Its objects are then never touched again, and freed here.
#pragma once

#include "plugins/common/context.h"

namespace vshvm::git {

class Heap {
public:
  explicit Heap(const plugin::Context &context);
  Heap(const Heap &) = delete;
  ~Heap();

  // Of the command on this thread. Null while the library starts.
  static const plugin::Context *context();

  // Nothing is thrown while one lives. For destructors.
  struct Calm {
    Calm();
    Calm(const Calm &) = delete;
    ~Calm();
  };
};

} // namespace vshvm::git
