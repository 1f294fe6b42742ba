// Tasks that have been read and built. Any thread may use these.
#pragma once

#include "evaluation/tasks/harbor_task.h"

#include <atomic>
#include <mutex>

namespace vshvm::tasks {

struct TaskImage {
  Sandbox sandbox;
  ImageRecord record;
};

class CachedTask {
public:
  // It keeps no file of the host's open, since there may be thousands.
  CachedTask(const std::string &hostPath, const cases::Folder &folder);

  // The first call builds it, and others wait for that. Throws BuildError, each time, if it cannot be built.
  const TaskImage &image(const Session &base, EvaluatorOptions options, const CancelCheck &isCancelled);
  // Empty until the image has been built.
  std::string_view compiledTests() const;
  uint64_t bytes() const { return bytes_; }

  const HarborTask harbor;
  const std::string digest; // Of its folder.
  const Sandbox scripts;    // It has /tests, and /solution if the task does.

private:
  mutable std::mutex mutex_;
  std::optional<TaskImage> image_;
  std::string compiledTests_;
  std::optional<BuildError> failure_;
  std::atomic<uint64_t> bytes_ = 0;
};

class TaskCache {
public:
  // Throws SandboxError. When there are very many or they are very large, those not used for longest are forgotten.
  std::shared_ptr<CachedTask> find(const std::string &hostPath);

private:
  struct Entry {
    std::shared_ptr<CachedTask> task;
    uint64_t lastUse = 0;
  };

  void makeRoom();

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  uint64_t uses_ = 0;
};

} // namespace vshvm::tasks
