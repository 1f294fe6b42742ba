// The tree that every sandbox starts from.
#include "vm/fs/file_system.h"
#include "vm/fs/inode.h"

namespace vshvm {
namespace {

struct BaseFile {
  std::string_view directory; // The name of an earlier one.
  std::string_view name;
  FileType type;
  uint16_t mode;
  bool belongsToRoot;
  std::string_view text = {}; // Its contents or its target.
  Device device = Device::None;
};

constexpr BaseFile kBaseFiles[] = {
    {"", "/", FileType::Directory, 0755, false},
    {"/", "usr", FileType::Directory, 0755, false},
    {"usr", "bin", FileType::Directory, 0755, true},
    {"/", "bin", FileType::Symlink, 0777, true, "usr/bin"},
    {"/", "tmp", FileType::Directory, 01777, false},
    {"/", "home", FileType::Directory, 0755, false},
    {"home", "user", FileType::Directory, 0755, false},
    {"/", "etc", FileType::Directory, 0755, false},
    {"etc", "passwd", FileType::Regular, 0644, true, "user:x:1000:1000::/home/user:/bin/bash\n"},
    {"etc", "group", FileType::Regular, 0644, true, "user:x:1000:\n"},
    {"/", "dev", FileType::Directory, 0755, true},
    {"dev", "fd", FileType::Directory, 0555, true, {}, Device::Descriptor},
    {"dev", "full", FileType::Device, 0666, true, {}, Device::Full},
    {"dev", "null", FileType::Device, 0666, true, {}, Device::Null},
    {"dev", "random", FileType::Device, 0666, true, {}, Device::Random},
    {"dev", "stderr", FileType::Symlink, 0777, true, "fd/2"},
    {"dev", "stdin", FileType::Symlink, 0777, true, "fd/0"},
    {"dev", "stdout", FileType::Symlink, 0777, true, "fd/1"},
    {"dev", "tty", FileType::Device, 0666, true, {}, Device::Terminal},
    {"dev", "urandom", FileType::Device, 0666, true, {}, Device::Random},
    {"dev", "zero", FileType::Device, 0666, true, {}, Device::Zero},
};

// Files are numbered in the order above.
constexpr InodeId idOf(std::string_view name) {
  InodeId id = kRootInode;
  while (kBaseFiles[id - kRootInode].name != name)
    ++id;
  return id;
}

} // namespace

FileSystem FileSystem::makeBase(Args programs, Nanoseconds now) {
  static_assert(kRootInode + std::size(kBaseFiles) <= kFirstProgram && idOf("bin") == kProgramDirectory);
  const Meter::Scope unmetered(nullptr);
  FileSystem base;
  for (const BaseFile &file : kBaseFiles) {
    Ref<Inode> inode = Inode::make(file.type, file.mode, now);
    inode->belongsToRoot = file.belongsToRoot;
    inode->device = file.device;
    if (file.type == FileType::Symlink) {
      inode->text = file.text;
    } else if (file.type == FileType::Regular) {
      inode->contents.write(0, file.text);
      inode->contents.at(0).bytes.block()->makeImmortal();
      base.storedBytes_ += file.text.size();
    }
    if (file.directory.empty()) {
      inode->parent = kRootInode;
      base.inodes_.slot(base.nextId_++) = std::move(inode);
    } else {
      base.addFile(idOf(file.directory), file.name, std::move(inode), now, false);
    }
  }

  const Ref<Inode> program = Inode::make(FileType::Regular, 0755, now);
  program->belongsToRoot = program->isProgram = true;
  program->parent = kProgramDirectory;
  program->makeImmortal();
  Inode &directory = base.edit(kProgramDirectory);
  base.nextId_ = kFirstProgram;
  for (const std::string_view name : programs) {
    if (!directory.entries.find(NameProbe(name)))
      directory.entries.insert(Name(name), {base.nextId_, FileType::Regular});
    base.inodes_.slot(base.nextId_++) = program;
  }
  base.programCount_ = programs.size();
  base.inodes_.makeImmortal();
  return base;
}

} // namespace vshvm
