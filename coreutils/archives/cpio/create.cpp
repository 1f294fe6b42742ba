// cpio -o.
#include "coreutils/archives/cpio/job.h"
#include "coreutils/common/inputs.h"
#include "vm/fs/sorted_map.h"

namespace vshvm::cpio {
namespace {

class Creator {
public:
  Creator(Job &job, Ref<OpenFile> archive)
      : job_(job), proc_(job.proc), options_(job.options), format_(options_.format) {
    if (options_.appends)
      findTrailer(archive);
    out_ = Writer(proc_, std::move(archive));
  }

  int run() {
    job_.forEachListed([&](std::string_view path, const Stat &file) { add(path, file); });
    // These have other names that were not listed. As in GNU cpio, the first name gets the contents.
    for (auto names = linked_.rbegin(); names != linked_.rend(); ++names) {
      if (!names->empty())
        std::rotate(names->begin(), names->begin() + 1, names->end());
      writeNames(*names);
    }
    writeHeader({.name = String(kTrailer)});
    out_.fill('\0', (options_.blockSize - size_ % options_.blockSize) % options_.blockSize);
    if (const Error error = out_.flush())
      proc_.die(kTrouble, "write error: ", error.message());
    return job_.finish(size_ - keptSize_ / options_.blockSize * options_.blockSize);
  }

private:
  struct Listed {
    String path;
    Member member;
  };

  void findTrailer(const Ref<OpenFile> &archive) {
    {
      Reader input(proc_, archive);
      ArchiveReader reader(proc_, input);
      for (Member member; reader.next(member);)
        proc_.work(50);
      format_ = reader.format();
      keptSize_ = reader.headerOffset();
    }
    size_ = keptSize_;
    if (const Error error = archive->seek(static_cast<int64_t>(size_), Whence::Start).error())
      proc_.die(kTrouble, "cannot seek on output: ", error.message());
  }

  void add(std::string_view path, const Stat &file) {
    Listed listed{String(path), Member::describe(job_.safeName(path), file)};
    Member &member = listed.member;
    member.user = options_.user.value_or(member.user);
    member.group = options_.group.value_or(member.group);
    const bool isLinked = file.links > 1 && !file.isDirectory();
    const auto *known = isLinked ? places_.find(member.identity()) : nullptr;
    const Place place = known ? known->value : Place{nextNumber_++, linked_.size()};
    if (isLinked && !known) {
      places_.insert(member.identity(), place);
      linked_.emplace_back();
    }
    // The old formats have too few digits to keep real numbers apart, which only matters where a file has links.
    if (options_.renumbers)
      member.inode = place.number;
    else if (isLinked && !storesLinkedDataOnce(format_) && !options_.appends)
      member.inode = place.index;
    if (options_.ignoresDisks)
      member.diskMinor = 0;
    if (!isLinked || !file.isRegular() || !storesLinkedDataOnce(format_)) {
      if (write(listed))
        job_.announce(path);
      return;
    }
    Vector<Listed> &names = linked_[place.index];
    names.push_back(std::move(listed));
    job_.announce(path);
    if (names.size() == file.links)
      writeNames(names);
  }

  // The contents go with the last.
  void writeNames(Vector<Listed> &names) {
    if (names.empty())
      return;
    if (const Error error = proc_.files().access(names.back().path, kMayRead)) {
      job_.fail(names.back().path, "open", error);
    } else {
      for (auto other = names.rbegin() + 1; other != names.rend(); ++other) {
        proc_.work(100);
        other->member.size = 0;
        writeHeader(other->member);
      }
      write(names.back());
    }
    names.clear();
  }

  bool writeHeader(const Member &member) {
    const std::optional<String> header = encodeHeader(format_, member);
    if (!header) {
      proc_.warn(member.name, ": value size ", member.size, " out of allowed range");
      job_.status = kTrouble;
      return false;
    }
    out_.write(*header);
    size_ += header->size();
    return true;
  }

  Result<Reader> openContents(Listed &listed) {
    if (listed.member.type() == FileType::Regular)
      return proc_.openReader(listed.path);
    const Result<String> target =
        listed.member.type() == FileType::Symlink ? proc_.files().readLink(listed.path) : String();
    if (!target)
      return target.error();
    listed.member.size = target->size();
    return Reader(proc_, proc_.makeFilledPipe(Chunk::copyOf(*target)));
  }

  bool write(Listed &listed) {
    Member &member = listed.member;
    Result<Reader> input = openContents(listed);
    if (input && format_ == Format::Crc && member.type() == FileType::Regular) {
      while (const Chunk bytes = input->next())
        member.checksum = addToChecksum(member.checksum, bytes.view());
      input = openContents(listed);
    }
    if (!input) {
      job_.fail(listed.path, "open", input.error());
      return false;
    }
    if (!writeHeader(member))
      return false;
    const uint64_t lacking = member.size - copyInput(*input, out_, member.size);
    if (lacking) {
      proc_.warn("File ", listed.path, " shrunk by ", lacking, " bytes, padding with zeros");
      job_.status = kTrouble;
    }
    const size_t padding = paddingAfter(format_, member.size);
    out_.fill('\0', lacking + padding);
    size_ += member.size + padding;
    return true;
  }

  // Of a file that has several names.
  struct Place {
    uint64_t number = 0; // Among all files.
    size_t index = 0;    // In linked_.
  };

  Job &job_;
  Process &proc_;
  const Options &options_;
  Format format_;
  Writer out_;
  uint64_t size_ = 0, keptSize_ = 0, nextNumber_ = 0;
  SortedMap<Member::Identity, Place> places_;
  Vector<Vector<Listed>> linked_; // The names that wait for the last.
};

} // namespace

int copyOut(Job &job, Ref<OpenFile> archive) { return Creator(job, std::move(archive)).run(); }

} // namespace vshvm::cpio
