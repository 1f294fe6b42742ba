// Opens the archive, through its compression, for each kind of operation.
#include "coreutils/archives/compressed_file.h"
#include "coreutils/archives/tar/job.h"
#include "coreutils/common/sizes.h"

namespace vshvm::tar {
namespace {

// GNU tar has a child process for compression, and its messages show it.
[[noreturn]] void dieOfOpening(Job &job, Error error) {
  const String message = job.cannot(job.options.archive, "open", error);
  if (job.options.compression == Compression::None)
    job.die(message);
  job.proc.printError("tar (child): ", message, "\ntar (child): Error is not recoverable: exiting now\n");
  job.die("Child returned status 2");
}

// Calls `use` again after each bad header, to go on from the next good one.
void readArchive(Job &job, Reader &input, llvm::function_ref<void(ArchiveReader &)> use) {
  using Problem = ArchiveReader::Problem;
  for (ArchiveReader archive(input, job.options.ignoreZeros);;) {
    use(archive);
    if (archive.problem() == Problem::None)
      return;
    if (archive.problem() == Problem::Truncated)
      job.die(job.options.operation == Operation::Extract ? "Unexpected EOF in archive\ntar: " : "",
              "Unexpected EOF in archive");
    if (archive.problem() == Problem::NotAnArchive)
      job.fail("This does not look like a tar archive");
    if (archive.problem() == Problem::BadHeader || !input.atEnd())
      job.fail("Skipping to next header");
  }
}

void read(Job &job) {
  const Options &options = job.options;
  Result<Reader> input = job.proc.openInput(options.archive);
  if (!input)
    dieOfOpening(job, input.error());
  const Compression compression =
      options.compression == Compression::None ? detectCompression(*input) : options.compression;
  if (input->error())
    job.die(job.cannot(options.archive, "read", input->error()), "\ntar: At beginning of tape, quitting now");
  constexpr std::string_view kFlags[] = {"", "", "-z", "-j", "-J", "--zstd", "--lzma"};
  if (options.archive == "-" && compression != options.compression)
    job.die("Archive is compressed. Use ", kFlags[static_cast<size_t>(compression)], " option");
  const auto use = [&](ArchiveReader &archive) { readMembers(job, archive); };
  if (compression == Compression::None) {
    if (input->atEnd())
      job.fail("This does not look like a tar archive");
    readArchive(job, *input, use);
  } else {
    const Ref<Decoder> decoder = makeRef<Decoder>(*input, compression);
    Reader decoded(job.proc, decoder);
    readArchive(job, decoded, [&](ArchiveReader &archive) {
      use(archive);
      if (archive.problem() == ArchiveReader::Problem::Truncated)
        job.proc.printError(decoder->describeProblem("stdin"));
    });
    while (decoded.next())
      continue;
    if (decoder->problem() != Decoder::Problem::None) {
      job.proc.printError(decoder->describeProblem("stdin"));
      job.die("Child returned status ", decoder->problem() == Decoder::Problem::TrailingGarbage ? 2 : 1);
    }
  }
  job.reportUnmatchedOperands();
}

// Replaces the archive with what `fill` writes.
void write(Job &job, llvm::function_ref<void(ArchiveWriter &, InodeId)> fill) {
  const Options &options = job.options;
  Result<Writer> file = options.archive == "-" ? Writer() : job.proc.openWriter(options.archive);
  if (!file)
    dieOfOpening(job, file.error());
  Writer &sink = options.archive == "-" ? job.proc.out() : *file;
  Ref<Encoder> encoder;
  if (options.compression != Compression::None)
    encoder = makeRef<Encoder>(sink, options.compression, formatOf(options.compression).usualLevel);
  Writer encoded(job.proc, encoder);
  ArchiveWriter archive(encoder ? encoded : sink, options.format);
  const Stat target = sink.file() ? sink.file()->stat() : Stat();
  fill(archive, target.isRegular() ? target.id : 0);
  archive.finish(options.recordSize);
  if (encoder) {
    encoded.flush();
    encoder->finish(job.proc);
  }
  if (const Error error = sink.flush())
    job.die(job.cannot(options.archive, "write", error));
  if (options.totals)
    job.proc.printError("Total bytes written: ", archive.size(), " (", humanSize(archive.size()), "iB)\n");
}

Reader readWhole(Job &job, std::string_view path, bool mayBeMissing) {
  Result<Reader> input = job.proc.openInput(path);
  if (!input && !(mayBeMissing && input.error().is(ENOENT)))
    job.die(job.cannot(path, "open", input.error()));
  Reader whole(job.proc, job.proc.makeFilledPipe(input ? input->readAll() : Chunk()));
  if (detectCompression(whole) != Compression::None)
    job.die("Cannot update compressed archives");
  return whole;
}

void rewrite(Job &job) {
  const Operation operation = job.options.operation;
  Reader old = readWhole(job, job.options.archive, operation != Operation::Delete);
  write(job, [&](ArchiveWriter &archive, InodeId file) {
    Vector<Member> present;
    const auto copyMembers = [&](ArchiveReader &source) {
      for (Member member; source.next(member);) {
        if (operation != Operation::Delete || job.options.items.empty() || !job.select(member.name))
          source.copyTo(archive, member);
        if (operation == Operation::Update)
          present.push_back(member);
      }
    };
    readArchive(job, old, copyMembers);
    if (operation == Operation::Delete)
      return job.reportUnmatchedOperands();
    if (operation != Operation::Concatenate)
      return addFiles(job, archive, present, file);
    for (const Item &item : job.options.items) {
      if (item.kind == Item::Kind::Name) {
        job.enterDirectoriesBefore(&item);
        Reader other = readWhole(job, item.text, false);
        readArchive(job, other, copyMembers);
      }
    }
  });
}

} // namespace

int run(Job &job) {
  const Operation operation = job.options.operation;
  job.listsToStderr = job.options.toStdout || (operation == Operation::Create && job.options.archive == "-");
  if (operation == Operation::Create)
    write(job, [&](ArchiveWriter &archive, InodeId file) { addFiles(job, archive, {}, file); });
  else if (operation == Operation::List || operation == Operation::Extract || operation == Operation::Compare)
    read(job);
  else
    rewrite(job);
  if (job.status == kFailureStatus)
    job.warn("Exiting with failure status due to previous errors");
  return job.status;
}

} // namespace vshvm::tar
