// The input and output of `vshvm batch`, which its threads share.
#pragma once

#include "cli/host.h"

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

namespace vshvm::cli {

// Writes answers to standard output in the order of their cases.
class AnswerWriter {
public:
  // Waits while too much is held up behind a slow case.
  void put(size_t index, const std::string &answer);
  // While it is on, each answer goes out at once: whoever feeds us may be waiting for it.
  void setEager(bool eager);
  // An errno code, once a write has failed.
  int error() const { return error_; }

private:
  void flush();

  std::mutex mutex_;
  std::condition_variable advanced_;
  std::map<size_t, std::string> early_;
  size_t earlyBytes_ = 0;
  size_t nextIndex_ = 0;
  std::string buffer_;
  std::chrono::steady_clock::time_point lastFlush_;
  bool eager_ = false;
  std::atomic<int> error_ = 0;
};

struct CaseLine {
  std::string text;
  size_t number = 0; // In the file, from 1.
  size_t index = 0;  // Among the cases, from 0.
};

// Hands out the lines that are not blank.
class CaseReader {
public:
  CaseReader(const std::string &path, AnswerWriter &answers);

  // False at the end.
  bool next(CaseLine &line);
  size_t count() const { return count_; }
  void throwIfFailed() const { input_.throwIfFailed(); }

private:
  bool readLine(std::string &line);
  bool refill();

  std::mutex mutex_;
  HostInput input_;
  AnswerWriter &answers_;
  char buffer_[64 << 10];
  std::string_view pending_;
  size_t lineNumber_ = 0, count_ = 0;
  bool ended_ = false;
};

} // namespace vshvm::cli
