#include "plugins/wasm/host_files.h"

#include <cstdio>
#include <memory>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace vshvm::wasm {

using Stream = std::unique_ptr<FILE, int (*)(FILE *)>;

std::optional<std::string_view> mapHostFile(const std::string &path) {
  const Stream file(std::fopen(path.c_str(), "re"), std::fclose);
  struct stat status {};
  const void *bytes = file && fstat(fileno(file.get()), &status) == 0
                          ? mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0)
                          : MAP_FAILED;
  if (bytes == MAP_FAILED)
    return std::nullopt;
  return std::string_view(static_cast<const char *>(bytes), status.st_size);
}

void keepHostFile(const std::string &path, std::string_view bytes) {
  const std::string draft = path + '.' + std::to_string(gettid());
  const Stream file(std::fopen(draft.c_str(), "we"), std::fclose);
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() || std::fflush(file.get()) != 0 ||
      fsync(fileno(file.get())) != 0 || std::rename(draft.c_str(), path.c_str()) != 0)
    std::remove(draft.c_str());
}

} // namespace vshvm::wasm
