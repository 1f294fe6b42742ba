// A volume's file: its format, and the connections to it, which are lent out for one transaction at a time.
#pragma once

#include "embed/volume/database.h"

#include <vshvm/volume.h>

#include <mutex>

namespace vshvm {

// A block's key is its file's number and then its own. One that is missing or short reads as zeros.
inline constexpr uint64_t kVolumeBlockSize = 32 << 10;
constexpr int64_t blockKey(int64_t file, uint64_t number) {
  return static_cast<int64_t>((static_cast<uint64_t>(file) << 29) + number);
}
int64_t blockChecksum(int64_t key, std::string_view bytes);

class VolumeFile {
public:
  struct Return {
    void operator()(Database *database) const noexcept;
    VolumeFile *file;
  };
  // Whatever it has not committed is rolled back when it is returned.
  using Loan = std::unique_ptr<Database, Return>;

  VolumeFile(const std::string &path, const VolumeOptions &options);

  Loan borrow();
  // The number of its root directory, or 0.
  static int64_t findContainer(Database &database, std::string_view name);
  void openContainer(std::string_view name);
  static void check(Database &database);
  std::string folder() const { return path_.substr(0, path_.rfind('/') + 1); }

  const VolumeOptions options;

private:
  void configure(Database &database) const;
  void warm(Database &database, int64_t container) const;

  const std::string path_;
  const int process_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Database>> idle_;
};

int64_t hostNanoseconds();

} // namespace vshvm
