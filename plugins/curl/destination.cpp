#include "plugins/curl/destination.h"

#include <cerrno>
#include <utility>

namespace vshvm::network {

void Destination::write(std::string_view bytes) {
  constexpr size_t kMostHeld = size_t{256} << 10;
  if (path_ == "-" || path_ == "/dev/stdout" || path_ == "/dev/stderr")
    return context_.write(bytes, path_ == "/dev/stderr" ? 2 : 1);
  if (path_ == "/dev/null")
    return;
  isWanted_ = true;
  if (held_.append(bytes).size() >= kMostHeld || !isMade_)
    flush();
}

void Destination::flush() {
  if (!isWanted_)
    return;
  if (isMade_)
    return context_.appendToFile(path_, std::exchange(held_, {}));
  if (const size_t slash = path_.rfind('/'); slash != std::string::npos && !context_.exists(path_.substr(0, slash + 1)))
    throw plugin::FileFailure{ENOENT};
  context_.writeFile(path_, std::exchange(held_, {}));
  isMade_ = true;
}

} // namespace vshvm::network
