// In place of volumes/, which needs SQLite and a disk.
#include "volumes/stored_index.h"

namespace vshvm {
namespace {

[[noreturn]] void refuse() { throw SandboxError("the WebAssembly build has no volumes; keep files in a snapshot"); }

} // namespace

// None is ever made. The engine needs only its type, to ask whether a back end is one.
class VolumeBackend : public FileBackend {
  virtual void emitType();
};

void VolumeBackend::emitType() {}

VolumeWarming parseVolumeWarming(std::string_view) { refuse(); }
Volume::Volume(const std::string &, std::string_view, const VolumeOptions &) { refuse(); }
Volume Volume::parse(std::string_view, const VolumeOptions &) { refuse(); }
Mount Volume::mount(std::string_view, MountMode) const { refuse(); }
std::vector<std::string> StoredIndex::load(const std::vector<std::string> &) const { refuse(); }
bool StoredIndex::store(const std::vector<Row> &) const { refuse(); }

} // namespace vshvm
