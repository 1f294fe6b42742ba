// Opens the archive, through its compression, for each kind of operation.
#include "coreutils/archives/compressed_file.h"
#include "coreutils/archives/tar/increment.h"
#include "coreutils/common/sizes.h"

namespace vshvm::tar {
namespace {

// GNU tar has a child process for compression, and its messages show it.
[[noreturn]] void dieOfOpening(Job &job, Error error) {
  const String message = job.cannot(job.options.archive, "open", error);
  if (job.options.compression == Compression::None && job.options.program.empty())
    job.die(message);
  job.proc.printError("tar (child): ", message, "\ntar (child): Error is not recoverable: exiting now\n");
  job.die("Child returned status 2");
}

// Calls `use` again after each bad header, to go on from the next good one.
void readArchive(Job &job, Reader &input, llvm::function_ref<void(ArchiveReader &)> use) {
  using Problem = ArchiveReader::Problem;
  const auto report = [&](Severity severity, std::string_view message) {
    if (severity == Severity::Error)
      job.fail(message);
    else
      job.warnOf(severity == Severity::LoneZeroBlock ? "alone-zero-block" : "unknown-keyword", message);
  };
  for (ArchiveReader archive(input, job.options.recordSize, job.options.ignoreZeros, report);;) {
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

// Starts the command of -I between those two files.
Ref<Process> startProgram(Job &job, bool decompresses, Ref<OpenFile> input, Ref<OpenFile> output) {
  Process &proc = job.proc;
  Ref<Process> child = proc.fork();
  child->setDescriptor(kStdin, std::move(input));
  child->setDescriptor(kStdout, std::move(output));
  const String command = concat(job.options.program, decompresses ? " -d" : "");
  if (const Error error = proc.spawn(*child, {{"/bin/sh", "-c", command}}))
    job.die(job.cannot(job.options.program, "exec", error));
  return child;
}

void awaitProgram(Job &job, Process &child) {
  if (const int status = job.proc.wait(child).forShell())
    job.die("Child returned status ", status);
}

void readThroughProgram(Job &job, Reader &input) {
  PipeEnds ends = job.proc.makePipe();
  const Ref<Process> child = startProgram(job, true, Ref<OpenFile>::share(input.file()), std::move(ends.writing));
  Reader decoded(job.proc, std::move(ends.reading));
  readArchive(job, decoded, [&](ArchiveReader &archive) { readMembers(job, archive); });
  while (decoded.next())
    continue;
  awaitProgram(job, *child);
  job.reportUnmatchedOperands();
}

void read(Job &job) {
  const Options &options = job.options;
  Result<Reader> input = job.proc.openInput(options.archive);
  if (!input)
    dieOfOpening(job, input.error());
  if (!options.program.empty())
    return readThroughProgram(job, *input);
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

// Only once the archive is known to be whole.
void removeArchivedFiles(Job &job) {
  // A directory may come before its files, so one that is not yet empty gets a second turn.
  for (const bool isLastTurn : {false, true}) {
    for (Job::Archived &file : std::exchange(job.archived, {})) {
      Files files = job.proc.files().at(file.directory);
      const Error error = file.isDirectory ? files.removeDirectory(file.path) : files.unlink(file.path);
      if (error.is(ENOTEMPTY) && !isLastTurn)
        job.archived.push_back(std::move(file));
      else if (error && !error.is(ENOENT)) // Two operands may have named it.
        job.fail(job.cannot(file.path, file.isDirectory ? "rmdir" : "unlink", error));
    }
  }
}

// Replaces the archive with what `keep` writes, and then the files of the operands if the operation adds those.
void write(Job &job, llvm::function_ref<Vector<Member>(ArchiveWriter &)> keep) {
  const Options &options = job.options;
  const bool addsFiles = options.operation != Operation::Delete && options.operation != Operation::Concatenate;
  std::optional<Increment> increment;
  if (options.isIncremental && addsFiles)
    increment.emplace(job);
  // An archive that is being changed is written over and cut to size last, so that a failure leaves its old members.
  const bool isNew = options.operation == Operation::Create;
  const OpenFlags flags = isNew ? kOpenReplace : kOpenWrite | kOpenCreate;
  Result<Writer> file = options.archive == "-" ? Writer() : job.proc.openWriter(options.archive, flags);
  if (!file)
    dieOfOpening(job, file.error());
  Writer &sink = options.archive == "-" ? job.proc.out() : *file;
  Result<Reader> written = options.verifies ? job.proc.openReader(options.archive) : Reader();
  if (!written)
    dieOfOpening(job, written.error());
  Ref<Encoder> encoder;
  Ref<Process> child;
  Writer encoded;
  if (!options.program.empty()) {
    PipeEnds ends = job.proc.makePipe();
    child = startProgram(job, false, std::move(ends.reading), Ref<OpenFile>::share(sink.file()));
    encoded = Writer(job.proc, std::move(ends.writing));
    job.proc.ignoredSignals |= signalBit(kSigPipe); // So that a command that fails is reported by its status.
  } else if (options.compression != Compression::None) {
    encoder = makeRef<Encoder>(sink, options.compression, formatOf(options.compression).usualLevel);
    encoded = Writer(job.proc, encoder);
  }
  ArchiveWriter archive(encoded.file() ? encoded : sink, options.format.value_or(Format::Gnu));
  const Stat target = sink.file() ? sink.file()->stat() : Stat();
  const Vector<Member> present = keep(archive);
  if (addsFiles)
    addFiles(job, archive, present, target.isRegular() ? target.id : 0, increment ? &*increment : nullptr);
  archive.finish(options.recordSize);
  if (child) {
    const Error error = encoded.flush();
    encoded = {};
    awaitProgram(job, *child);
    if (error)
      job.die(job.cannot(options.archive, "write", error));
  } else if (encoder) {
    encoded.flush();
    encoder->finish(job.proc);
  }
  if (const Error error = sink.flush())
    job.die(job.cannot(options.archive, "write", error));
  if (!isNew && options.archive != "-" && target.isRegular())
    if (const Error error = sink.file()->truncate(job.proc, *sink.file()->seek(0, Whence::Current)))
      job.die(job.cannot(options.archive, "truncate", error));
  if (options.verifies)
    readArchive(job, *written, [&](ArchiveReader &members) { verifyMembers(job, members); });
  if (increment)
    increment->saveSnapshot();
  if (!options.verifies || job.status == 0)
    removeArchivedFiles(job);
  if (options.totals)
    job.proc.printError("Total bytes written: ", archive.size(), " (", humanSize(archive.size()), "iB)\n");
}

Reader readWhole(Job &job, std::string_view path, bool mayBeMissing) {
  Result<Reader> input = job.proc.openInput(path);
  if (!input && !(mayBeMissing && input.error().is(ENOENT)))
    job.die(job.cannot(path, "open", input.error()));
  const Chunk bytes = input ? input->readAll() : Chunk();
  if (input && input->error())
    job.die(job.cannot(path, "read", input->error()));
  Reader trial(job.proc, job.proc.makeFilledPipe(bytes));
  if (detectCompression(trial) != Compression::None)
    job.die("Cannot update compressed archives");
  // Only members are written back, so whatever else the file holds would be lost.
  const auto ignore = [](Severity, std::string_view) {};
  ArchiveReader archive(trial, job.options.recordSize, job.options.ignoreZeros, ignore);
  for (Member member; archive.next(member);)
    continue;
  if (archive.problem() == ArchiveReader::Problem::Truncated)
    job.die("Unexpected EOF in archive");
  if (archive.problem() != ArchiveReader::Problem::None)
    job.die(archive.problem() == ArchiveReader::Problem::NotAnArchive
                ? "This does not look like a tar archive"
                : "Cannot update an archive with a damaged header");
  return {job.proc, job.proc.makeFilledPipe(bytes)};
}

void rewrite(Job &job) {
  const Operation operation = job.options.operation;
  Reader old = readWhole(job, job.options.archive, operation != Operation::Delete);
  Vector<Reader> others; // Read before the archive is emptied, since that may fail, and one may be the archive.
  const InodeId start = job.proc.directory;
  for (const Item &item : job.options.items) {
    if (operation == Operation::Concatenate && item.kind == Item::Kind::Name) {
      job.enterDirectoriesBefore(&item);
      others.push_back(readWhole(job, item.text, false));
    }
  }
  job.proc.directory = start;
  write(job, [&](ArchiveWriter &archive) {
    Vector<Member> present;
    const auto copyMembers = [&](ArchiveReader &source) {
      for (Member member; source.next(member);) {
        if (operation != Operation::Delete || job.options.items.empty() || !job.select(member.name))
          source.copyTo(archive);
        else
          source.copyGlobalHeadersTo(archive);
        if (operation == Operation::Update)
          present.push_back(member);
      }
    };
    readArchive(job, old, copyMembers);
    archive.flush(); // What follows may end tar, and the old members must outlast that.
    if (operation == Operation::Delete)
      job.reportUnmatchedOperands();
    for (Reader &other : others)
      readArchive(job, other, copyMembers);
    return present;
  });
}

} // namespace

int run(Job &job) {
  const Operation operation = job.options.operation;
  job.listsToStderr = job.options.toStdout || (operation == Operation::Create && job.options.archive == "-");
  job.status = job.options.hasBadList ? kFailureStatus : 0;
  if (const std::optional<std::string_view> path = job.options.indexFile) {
    Result<Writer> index = job.proc.openWriter(*path, kOpenReplace);
    if (!index)
      job.die(job.cannot(*path, "open", index.error()));
    job.index = std::move(*index);
  }
  if (operation == Operation::Create)
    write(job, [](ArchiveWriter &) { return Vector<Member>(); });
  else if (operation == Operation::List || operation == Operation::Extract || operation == Operation::Compare)
    read(job);
  else
    rewrite(job);
  if (const Error error = job.index ? job.index->flush() : Error())
    job.fail(job.cannot(job.options.indexFile.value_or(""), "write", error));
  if (job.status == kFailureStatus)
    job.warn("Exiting with failure status due to previous errors");
  return job.status;
}

} // namespace vshvm::tar
