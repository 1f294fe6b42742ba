#include "host/files/directory.h"
#include "vm/fs/file_system.h"
#include "vm/fs/mounts.h"

#include <gtest/gtest.h>

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <memory>
#include <random>

namespace vshvm {
namespace {

struct TestCaller final : Caller {
  Nanoseconds now() override { return 0; }
};

const FileSystem &base() {
  static const std::string_view kPrograms[] = {"cat", "ls"};
  static const auto *const kBase = new FileSystem(FileSystem::makeBase(kPrograms, 0));
  return *kBase;
}

struct World {
  explicit World(const FileSystem &from = base()) : fileSystem(from) {}

  std::string read(std::string_view path) {
    const Result<Opened> file = files.open(path, kOpenRead);
    if (!file)
      return std::string(file.error().message());
    std::string bytes;
    for (Chunk chunk; (chunk = *fileSystem.read(file->id, bytes.size()));)
      bytes += chunk.view();
    return bytes;
  }
  Error write(std::string_view path, std::string_view bytes, uint64_t offset = 0) {
    const Result<Opened> file = files.open(path, kOpenWrite | kOpenCreate);
    return file ? fileSystem.write(file->id, offset, bytes, 0) : file.error();
  }
  Error mount(std::string_view directory, std::string_view path, Writes writes = Writes::Stay) {
    return fileSystem.mounts().add(files, path, *openHostDirectory(directory), writes, 0);
  }

  FileSystem fileSystem;
  TestCaller caller;
  Files files{fileSystem, caller};
};

// Paths to contents. A directory's contents are "/".
using Model = std::map<std::string, std::string>;

void describe(World &world, const std::string &directory, Model &model) {
  const Result<Vector<DirectoryEntry>> entries = world.files.list(directory);
  uint32_t links = 2;
  for (const DirectoryEntry &entry : *entries) {
    const std::string path = directory + "/" + std::string(entry.name);
    const bool isDirectory = entry.type == FileType::Directory;
    model[path] = isDirectory ? "/" : world.read(path);
    links += isDirectory;
    if (isDirectory)
      describe(world, path, model);
  }
  // Not every host counts them.
  EXPECT_TRUE(world.files.stat(directory)->links == links || world.files.stat(directory)->mount) << directory;
  EXPECT_EQ(std::string_view(*world.files.realPath(directory + "/.")), directory);
}

Model describe(World &world) {
  Model model{{"/tmp", "/"}};
  describe(world, "/tmp", model);
  return model;
}

// Makes one random change to both, and checks that they agree on whether it can be made.
void changeAtRandom(World &world, Model &model, std::mt19937 &random) {
  const auto pickPath = [&] {
    std::string path = "/tmp/" + std::string(random() % 2 ? "a-long-name-" : "") + std::to_string(random() % 40);
    while (random() % 3 == 0)
      path += "/" + std::to_string(random() % 2);
    return path;
  };
  const auto isDirectory = [&](const std::string &path) { return model.contains(path) && model[path] == "/"; };
  const auto hasParent = [&](const std::string &path) { return isDirectory(path.substr(0, path.rfind('/'))); };
  const auto isEmpty = [&](const std::string &path) {
    const auto next = model.lower_bound(path + "/");
    return next == model.end() || !next->first.starts_with(path + "/");
  };
  const auto agree = [](Error error, bool isPossible) {
    EXPECT_EQ(!error, isPossible) << error.message();
    return isPossible;
  };
  const std::string path = pickPath(), other = pickPath();
  switch (random() % 5) {
  case 0:
    if (agree(world.files.makeDirectory(path), hasParent(path) && !model.contains(path)))
      model[path] = "/";
    break;
  case 1:
    if (agree(world.files.open(path, kOpenExtend).error(), hasParent(path) && !isDirectory(path))) {
      const size_t size = model[path].size();
      world.write(path, other, size);
      model[path] += other;
    }
    break;
  case 2:
    if (agree(world.files.unlink(path), model.contains(path) && !isDirectory(path)))
      model.erase(path);
    break;
  case 3:
    if (agree(world.files.removeDirectory(path), isDirectory(path) && isEmpty(path)))
      model.erase(path);
    break;
  default: {
    const bool fits = !model.contains(other) || (isDirectory(other) == isDirectory(path) && isEmpty(other));
    const bool isPossible =
        model.contains(path) && (path == other || (hasParent(other) && fits && !other.starts_with(path + "/")));
    if (!agree(world.files.rename(path, other), isPossible) || path == other)
      break;
    for (const auto &[name, bytes] : Model(model)) {
      if (name == path || name.starts_with(path + "/")) {
        model[other + name.substr(path.size())] = bytes;
        model.erase(name);
      }
    }
  }
  }
}

TEST(FileSystem, TreeAndItsForksFollowAModel) {
  std::mt19937 random(1);
  std::vector<std::pair<std::unique_ptr<World>, Model>> versions;
  versions.emplace_back(std::make_unique<World>(), Model{{"/tmp", "/"}});
  for (int step = 1; step <= 20000; ++step) {
    auto &[world, model] = versions[random() % versions.size()];
    changeAtRandom(*world, model, random);
    if (step % 2000 == 0)
      versions.emplace_back(std::make_unique<World>(world->fileSystem), Model(model));
  }
  for (auto &[world, model] : versions)
    EXPECT_EQ(describe(*world), model);
}

TEST(FileSystem, FailedAllocationsLeaveTheTreeAsItWas) {
  std::mt19937 random(2);
  Meter meter;
  const Meter::Scope scope(&meter);
  auto world = std::make_unique<World>();
  Model model{{"/tmp", "/"}};
  int failures = 0;
  for (int step = 0; step < 6000; ++step) {
    const FileSystem sharer(world->fileSystem);
    meter.memoryLimit = meter.memoryUsed + static_cast<int64_t>(random() % 5000);
    try {
      changeAtRandom(*world, model, random);
    } catch (const LimitExceeded &) {
      ++failures;
    }
  }
  meter.memoryLimit = Meter::kMostMemory;
  EXPECT_GT(failures, 100);
  EXPECT_EQ(describe(*world), model);
  world.reset();
  EXPECT_EQ(meter.memoryUsed, 0);
}

TEST(FileSystem, FailedAllocationsLeaveMountsSound) {
  std::string top = testing::TempDir() + "vshvm-XXXXXX";
  ASSERT_TRUE(mkdtemp(top.data()));
  std::mt19937 random(4);
  Meter meter;
  const Meter::Scope scope(&meter);
  Model onHost{{"/tmp", "/"}};
  int failures = 0;
  for (const Writes writes : {Writes::GoThrough, Writes::Stay, Writes::GoThrough}) {
    World world;
    ASSERT_FALSE(world.mount(top, "/tmp", writes));
    Model model = onHost;
    for (int step = 0; step < 1500; ++step) {
      const FileSystem sharer(world.fileSystem);
      meter.memoryLimit = meter.memoryUsed + static_cast<int64_t>(random() % 8000 + random() % 2 * kChunkSize);
      try {
        changeAtRandom(world, model, random);
      } catch (const LimitExceeded &) {
        ++failures;
        meter.memoryLimit = Meter::kMostMemory;
        world.fileSystem.endCall();
        // The host may have taken the change.
        if (writes == Writes::GoThrough)
          model = describe(world);
      }
      meter.memoryLimit = Meter::kMostMemory;
    }
    EXPECT_EQ(describe(world), model);
    if (writes == Writes::GoThrough)
      onHost = model;
  }
  EXPECT_GT(failures, 100);
  EXPECT_EQ(meter.memoryUsed, 0);
  for (auto file = onHost.rbegin(); file != onHost.rend(); ++file)
    EXPECT_EQ(remove((top + file->first.substr(strlen("/tmp"))).c_str()), 0);
}

TEST(FileSystem, ContentsFollowAModel) {
  std::mt19937 random(3);
  World world;
  const InodeId id = world.files.open("/tmp/f", kOpenReplace)->id;
  std::string model, forkedModel;
  std::unique_ptr<World> fork;
  for (int step = 0; step < 1500; ++step) {
    const size_t scale = size_t{1} << random() % 20;
    const size_t offset = random() % 2 ? model.size() : random() % (model.size() + scale);
    const std::string bytes(1 + random() % scale, static_cast<char>('a' + step % 26));
    if (random() % 8 == 0) {
      world.fileSystem.truncate(id, offset, 0);
      model.resize(offset);
    } else {
      if (random() % 2)
        world.fileSystem.write(id, offset, Chunk::copyOf(bytes), 0);
      else
        world.fileSystem.write(id, offset, bytes, 0);
      model.resize(std::max(model.size(), offset + bytes.size()));
      model.replace(offset, bytes.size(), bytes);
    }
    if (step % 20 == 0) {
      ASSERT_TRUE(world.read("/tmp/f") == model);
      ASSERT_TRUE(!fork || fork->read("/tmp/f") == forkedModel);
      fork = std::make_unique<World>(world.fileSystem);
      forkedModel = model;
    }
  }
}

TEST(FileSystem, SharedChunksCountAgainstTheLimit) {
  Meter meter;
  meter.memoryLimit = 1 << 20;
  const Meter::Scope scope(&meter);
  World world;
  const InodeId id = world.files.open("/tmp/f", kOpenReplace)->id;
  const Chunk chunk = Chunk::copyOf(std::string(kChunkSize, 'x'));
  const auto fill = [&] {
    for (size_t i = 0; i < 17; ++i)
      world.fileSystem.write(id, i * kChunkSize, chunk, 0);
  };
  EXPECT_THROW(fill(), LimitExceeded);
  meter.memoryLimit = meter.memoryUsed;
  EXPECT_FALSE(world.files.unlink("/tmp/f"));
}

TEST(FileSystem, WritingToAForkOfALargeDirectoryCopiesLittle) {
  World large;
  for (int i = 0; i < 100000; ++i)
    ASSERT_TRUE(large.files.open("/tmp/" + std::to_string(i), kOpenReplace));
  Meter meter;
  const Meter::Scope scope(&meter);
  World fork(large.fileSystem);
  fork.write("/tmp/5000x", "new");
  EXPECT_LT(meter.memoryUsed, 12000);
  EXPECT_FALSE(large.files.stat("/tmp/5000x"));
}

TEST(FileSystem, AnOpenFileOutlivesItsName) {
  World world;
  world.write("/tmp/f", "kept");
  const InodeId id = world.files.stat("/tmp/f")->id;
  world.fileSystem.retainOpen(id);
  EXPECT_FALSE(world.files.unlink("/tmp/f"));
  world.fileSystem.write(id, 4, "!", 0);
  EXPECT_EQ(world.fileSystem.read(id, 0)->view(), "kept!");
  world.fileSystem.releaseOpen(id);
  EXPECT_FALSE(world.fileSystem.read(id, 0));
}

TEST(FileSystem, ACopyOfAProgramIsThatProgram) {
  World world;
  world.write("/tmp/copy", world.read("/bin/ls"));
  EXPECT_EQ(world.files.stat("/tmp/copy")->program, 2);
}

TEST(FileSystem, AMountShowsTheHostAndNeverChangesOrLeavesIt) {
  std::string top = testing::TempDir() + "vshvm-XXXXXX";
  ASSERT_TRUE(mkdtemp(top.data()));
  const std::string inside = top + "/inside", text(200000, 'h');
  ASSERT_EQ(mkdir(inside.c_str(), 0700) | mkfifo((inside + "/fifo").c_str(), 0600), 0);
  std::ofstream(top + "/outside") << "secret";
  std::ofstream(inside + "/file") << text;
  std::ofstream(inside + "/swapped") << "public";
  ASSERT_EQ(symlink("../outside", (inside + "/link").c_str()), 0);

  World world;
  ASSERT_FALSE(world.mount(inside, "/mnt"));
  EXPECT_EQ(world.files.list("/mnt")->size(), 3);
  EXPECT_TRUE(world.files.stat("/mnt/link").error().is(ENOENT));
  EXPECT_TRUE(world.files.stat("/mnt/../outside").error().is(ENOENT));
  world.write("/mnt/file", "new", 100000);
  EXPECT_TRUE(world.read("/mnt/file") == std::string(text).replace(100000, 3, "new"));

  const InodeId swapped = world.files.stat("/mnt/swapped")->id;
  ASSERT_EQ(rename((inside + "/link").c_str(), (inside + "/swapped").c_str()), 0);
  EXPECT_FALSE(world.fileSystem.read(swapped, 0));

  World other;
  ASSERT_FALSE(other.mount(inside, "/mnt"));
  EXPECT_TRUE(other.read("/mnt/file") == text);
  for (const char *name : {"/inside/fifo", "/inside/file", "/inside/swapped", "/inside", "/outside", ""})
    EXPECT_EQ(remove((top + name).c_str()), 0);
}

TEST(FileSystem, AMountDeeperThanItsCacheOfDirectoriesReadsInAnyOrder) {
  std::string top = testing::TempDir() + "vshvm-XXXXXX";
  ASSERT_TRUE(mkdtemp(top.data()));
  std::vector<std::string> directories;
  for (std::string path; directories.size() < 30; path += "/d") {
    for (const std::string &directory : {path + "/d", path + "/dd"}) {
      ASSERT_EQ(mkdir((top + directory).c_str(), 0700), 0);
      std::ofstream(top + directory + "/f") << directory;
      directories.push_back(directory);
    }
  }
  World world;
  ASSERT_FALSE(world.mount(top, "/mnt"));
  for (size_t i = 0; i < directories.size(); ++i) {
    const std::string &directory = directories[i * 13 % directories.size()];
    EXPECT_EQ(world.read("/mnt" + directory + "/f"), directory);
  }
  for (; !directories.empty(); directories.pop_back())
    EXPECT_EQ(remove((top + directories.back() + "/f").c_str()) + remove((top + directories.back()).c_str()), 0);
  EXPECT_EQ(remove(top.c_str()), 0);
}

} // namespace
} // namespace vshvm
