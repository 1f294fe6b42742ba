#include "evaluation/answer_order.h"

#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace vshvm::cases {
namespace {

constexpr size_t kMostBytesInMemory = size_t{16} << 20;
// A file goes when its last answer has been written, so the disk holds little more than what still waits.
constexpr size_t kBytesPerFile = size_t{256} << 20;

} // namespace

class AnswerOrder::SpillFile {
public:
  SpillFile() {
    const char *folder = getenv("TMPDIR");
    std::string path = std::string(folder && *folder ? folder : "/tmp") + "/vshvm-answers.XXXXXX";
    if ((descriptor_ = mkostemp(path.data(), O_CLOEXEC)) >= 0)
      unlink(path.c_str());
  }
  SpillFile(const SpillFile &) = delete;
  ~SpillFile() { close(descriptor_); }

  size_t size() const { return size_; }

  bool append(std::string_view bytes) {
    if (pwrite(descriptor_, bytes.data(), bytes.size(), size_) != static_cast<ssize_t>(bytes.size()))
      return false;
    size_ += bytes.size();
    return true;
  }

  std::string read(size_t offset, size_t size) const {
    std::string bytes(size, '\0');
    if (pread(descriptor_, bytes.data(), size, offset) != static_cast<ssize_t>(size))
      throw SandboxError("cannot read an answer back from its temporary file");
    return bytes;
  }

private:
  int descriptor_ = -1;
  size_t size_ = 0;
};

bool AnswerOrder::keep(const std::string &answer, Early &early) {
  if (bytesInMemory_ < kMostBytesInMemory) {
    early.bytes = std::make_unique_for_overwrite<char[]>(answer.size());
    memcpy(early.bytes.get(), answer.data(), answer.size());
    bytesInMemory_ += answer.size();
  } else {
    std::shared_ptr<SpillFile> file = spill_.lock();
    if (!file || file->size() >= kBytesPerFile)
      spill_ = file = std::make_shared<SpillFile>();
    early.offset = file->size();
    if (!file->append(answer))
      return false;
    early.file = std::move(file);
  }
  early.size = answer.size();
  return true;
}

bool AnswerOrder::put(size_t index, const std::string &answer, BatchStreams &streams) {
  if (index != nextIndex_) {
    early_.resize(std::max(early_.size(), index - nextIndex_));
    return keep(answer, early_[index - nextIndex_ - 1]);
  }
  streams.write(answer);
  for (++nextIndex_; !early_.empty(); ++nextIndex_) {
    const Early early = std::move(early_.front());
    early_.pop_front();
    if (early.file) {
      streams.write(early.file->read(early.offset, early.size));
    } else if (early.bytes) {
      bytesInMemory_ -= early.size;
      streams.write({early.bytes.get(), early.size});
    } else {
      break;
    }
  }
  return true;
}

} // namespace vshvm::cases
