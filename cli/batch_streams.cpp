#include "cli/batch_streams.h"

#include "text/strings.h"

namespace vshvm::cli {
namespace {

constexpr size_t kFlushBytes = size_t{64} << 10;
constexpr std::chrono::milliseconds kFlushInterval{20};
constexpr size_t kMostEarlyBytes = size_t{16} << 20;

} // namespace

void AnswerWriter::put(size_t index, const std::string &answer) {
  std::unique_lock lock(mutex_);
  advanced_.wait(lock, [&] { return index == nextIndex_ || earlyBytes_ < kMostEarlyBytes; });
  if (index != nextIndex_) {
    early_.emplace(index, answer);
    earlyBytes_ += answer.size();
    return;
  }
  buffer_ += answer;
  for (++nextIndex_; !early_.empty() && early_.begin()->first == nextIndex_; ++nextIndex_) {
    buffer_ += early_.begin()->second;
    earlyBytes_ -= early_.begin()->second.size();
    early_.erase(early_.begin());
  }
  advanced_.notify_all();
  if (eager_ || buffer_.size() >= kFlushBytes || std::chrono::steady_clock::now() - lastFlush_ > kFlushInterval)
    flush();
}

void AnswerWriter::setEager(bool eager) {
  const std::lock_guard lock(mutex_);
  eager_ = eager;
  if (eager)
    flush();
}

void AnswerWriter::flush() {
  if (!error_ && !writeAll(kHostStdout, buffer_))
    error_ = errno;
  buffer_.clear();
  lastFlush_ = std::chrono::steady_clock::now();
}

CaseReader::CaseReader(const std::string &path, AnswerWriter &answers) : input_(path), answers_(answers) {
  while (pending_.empty() && refill())
    pending_ = skipByteOrderMark(pending_, input_.name());
}

bool CaseReader::next(CaseLine &line) {
  const std::lock_guard lock(mutex_);
  while (!answers_.error() && readLine(line.text)) {
    line.number = ++lineNumber_;
    if (!trim(line.text).empty()) {
      line.index = count_++;
      return true;
    }
  }
  return false;
}

bool CaseReader::readLine(std::string &line) {
  line.clear();
  for (; !pending_.empty() || refill(); pending_ = {}) {
    const size_t end = pending_.find('\n');
    line += pending_.substr(0, end);
    if (end != kNotFound) {
      pending_.remove_prefix(end + 1);
      return true;
    }
  }
  return !line.empty();
}

bool CaseReader::refill() {
  if (ended_)
    return false;
  const bool wouldBlock = !input_.wait({});
  if (wouldBlock)
    answers_.setEager(true);
  pending_ = {buffer_, input_.read(buffer_, sizeof buffer_)};
  ended_ = pending_.empty();
  if (wouldBlock || ended_)
    answers_.setEager(ended_);
  return !ended_;
}

} // namespace vshvm::cli
