#pragma once

#include "vm/kernel/process.h"

namespace vshvm::http {

// Where a download goes: a file, which is made by the first write, or for "-", standard output. Nothing is held back.
class Destination {
public:
  Destination(Process &proc, std::string_view path, OpenFlags flags = kOpenReplace)
      : proc_(proc), path_(path), flags_(flags) {}

  // False once anything has failed.
  bool write(const Chunk &bytes) {
    if (!file_ && !error_)
      open();
    if (!error_ && bytes)
      error_ = file_->writeChunk(proc_, bytes);
    return !error_;
  }
  bool write(std::string_view bytes) { return write(bytes.empty() ? Chunk() : Chunk::copyOf(bytes)); }

  // Takes back what came after that many bytes.
  void cutTo(uint64_t size) {
    if (file_ && path_ != "-")
      file_->truncate(proc_, size);
  }

  const String &path() const { return path_; }
  Error error() const { return error_; }
  bool isOpen() const { return static_cast<bool>(file_); }

private:
  void open() {
    if (path_ == "-") {
      file_ = Ref<OpenFile>::share(proc_.descriptor(kStdout));
      error_ = file_ ? Error() : Error(EBADF);
      return;
    }
    Result<Ref<OpenFile>> file = proc_.open(path_, flags_);
    error_ = file.error();
    file_ = std::move(*file);
  }

  Process &proc_;
  const String path_;
  const OpenFlags flags_;
  Ref<OpenFile> file_;
  Error error_;
};

// How much of a download is there already.
inline uint64_t sizeOfDownload(Process &proc, std::string_view path) {
  if (path == "-")
    return 0;
  const Result<Stat> file = proc.files().stat(path);
  return file && file->isRegular() ? file->size : 0;
}

} // namespace vshvm::http
