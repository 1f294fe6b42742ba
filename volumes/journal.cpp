#include "volumes/journal.h"

#include <utility>

namespace vshvm {
namespace {

struct Header {
  Edit::Kind kind;
  size_t pathSize, sourceSize;
  Edit::Numbers numbers;
  Edit::Stamps stamps;
};
static_assert(std::is_trivially_copyable_v<Header>);

bool continues(const Edit &first, const Edit &second) {
  const Edit::Numbers &a = first.numbers, &b = second.numbers;
  return first.kind == second.kind && a.start + a.size == b.start && first.path == second.path &&
         (first.kind == Edit::Kind::Append || (first.kind == Edit::Kind::Write && a.offset + a.size == b.offset));
}

} // namespace

void Journal::add(Edit edit) {
  hasChanges_ = hasChanges_ || !edit.isLook();
  if (last_ && continues(*last_, edit)) {
    last_->numbers.size += edit.numbers.size;
    last_->numbers.now = edit.numbers.now;
    return;
  }
  if (last_) {
    const Header header{last_->kind, last_->path.size(), last_->source.size(), last_->numbers, last_->stamps};
    edits_.add({reinterpret_cast<const char *>(&header), sizeof header});
    edits_.add(last_->path);
    edits_.add(last_->source);
  }
  last_ = std::move(edit);
}

void Journal::forEach(const std::function<void(const Edit &)> &visit) const {
  for (uint64_t offset = 0; offset < edits_.size();) {
    const auto take = [&](std::span<char> buffer) {
      edits_.read(std::exchange(offset, offset + buffer.size()), buffer);
    };
    Header header{};
    take({reinterpret_cast<char *>(&header), sizeof header});
    Edit edit{header.kind, std::string(header.pathSize, '\0'), std::string(header.sourceSize, '\0'), header.numbers,
              header.stamps};
    take(edit.path);
    take(edit.source);
    visit(edit);
  }
  if (last_)
    visit(*last_);
}

} // namespace vshvm
