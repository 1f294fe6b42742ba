// A volume's file: the connections to it, which are lent out for one transaction at a time.
#pragma once

#include "host/files/database_guard.h"
#include "volumes/format.h"

#include <vshvm/volume.h>

#include <mutex>

namespace vshvm {

class VolumeFile {
public:
  struct Return {
    void operator()(Database *database) const noexcept;
    VolumeFile *file;
  };
  // Whatever it has not committed is rolled back when it is returned.
  using Loan = std::unique_ptr<Database, Return>;

  VolumeFile(const std::string &path, const VolumeOptions &options);
  VolumeFile(const VolumeFile &) = delete;
  ~VolumeFile();

  // Throws in a child of the process that opened it.
  void checkProcess() const;
  // A connection in a transaction.
  Loan beginReading();
  // One in none. It brings a file of an earlier format up to date.
  Loan borrowToWrite();
  // The number of its root directory, or 0.
  static int64_t findContainer(Database &database, std::string_view name);
  void openContainer(std::string_view name);
  const std::string &path() const { return path_; }
  std::string folder() const { return path_.substr(0, path_.rfind('/') + 1); }

  const VolumeOptions options;

private:
  Loan borrow();
  bool isInherited() const;
  void configure(Database &database) const;
  void warm(Database &database, int64_t container) const;

  const std::string path_;
  uint32_t forkCount_ = 0;
  std::optional<DatabaseGuard> guard_;
  bool wasFormat1_ = false; // When it was opened.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Database>> idle_;
};

int64_t hostNanoseconds();

} // namespace vshvm
