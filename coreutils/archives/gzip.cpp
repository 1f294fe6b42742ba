// gzip, and bzip2, xz and zstd, which have the same command line.
#include "coreutils/archives/compressed_file.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/owners.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "text/format/format.h"
#include "vm/fs/looks.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr int kErrorStatus = 1, kWarningStatus = 2;

struct GzipOptions {
  enum class Action : uint8_t { Default, Compress, Decompress, Test, List };
  enum class Wish : uint8_t { Default, Yes, No };

  Action action = Action::Default;
  Wish keep = Wish::Default, keepName = Wish::Default;
  bool toStdout = false, force = false, quiet = false, verbose = false, recursive = false;
  std::optional<int64_t> level;
  std::optional<std::string_view> suffix, output;
};
using Action = GzipOptions::Action;
using Wish = GzipOptions::Wish;

void setLevel(Process & /*proc*/, GzipOptions &options, std::string_view digits) {
  options.level = parseInteger(digits);
}

constexpr Option kOptions[] = {
    flag<&GzipOptions::toStdout>('c', "stdout", "write to standard output, and keep the files"),
    flag<&GzipOptions::toStdout>(0, "to-stdout", ""),
    flag<&GzipOptions::action, Action::Decompress>('d', "decompress", "decompress"),
    flag<&GzipOptions::action, Action::Decompress>(0, "uncompress", ""),
    flag<&GzipOptions::action, Action::Test>('t', "test", "check that the files decompress"),
    flag<&GzipOptions::action, Action::List>('l', "list", "show the sizes of compressed files"),
    flag<&GzipOptions::force>('f', "force", "replace files and follow links; with -dc, pass other data through"),
    flag<&GzipOptions::keep, Wish::Yes>('k', "keep", "do not remove the input files"),
    flag<&GzipOptions::keepName, Wish::No>('n', "no-name", "leave out the original name and time"),
    flag<&GzipOptions::keepName, Wish::Yes>('N', "name", "save and restore the original name and time"),
    flag<&GzipOptions::recursive>('r', "recursive", "work on the files in directories"),
    value<&GzipOptions::suffix>('S', "suffix", "SUFFIX", "the suffix of compressed files"),
    flag<&GzipOptions::quiet>('q', "quiet", "give no warnings"),
    flag<&GzipOptions::verbose>('v', "verbose", "report on each file"),
    handler<setLevel>(Option::kDigits, "", "LEVEL", "how hard to compress"),
    flag<&GzipOptions::level, 1>(0, "fast", "the same as -1"),
    flag<&GzipOptions::level, 9>(0, "best", "the same as -9"),
    noEffect(0, "rsyncable", "", "suit the output to rsync"),
    noEffect(0, "synchronous", "", "write through to the disk"),
    // gzip lacks the rest.
    flag<&GzipOptions::action, Action::Compress>('z', "compress", "compress"),
    flag<&GzipOptions::keep, Wish::No>(0, "rm", "remove the input files"),
    value<&GzipOptions::output>('o', "", "FILE", "write to FILE"),
    noEffect('T', "threads", "N", "use N threads"),
    noEffect('e', "extreme", "", "search longer for matches"),
};
constexpr size_t kNotInGzip = 5;

String savedPercent(uint64_t compressed, uint64_t original) {
  const double saved = static_cast<double>(original) - static_cast<double>(compressed);
  String text;
  appendFloat(text, {.width = 5, .precision = 1, .letter = 'f'},
              original ? 100 * saved / static_cast<double>(original) : 0.0);
  return text += '%';
}

class Compressor {
public:
  Compressor(Process &proc, const GzipOptions &options, const CompressionFormat &format)
      : proc_(proc), options_(options), format_(format), suffix_(options.suffix.value_or(format.suffix)),
        makesFiles_(!options.toStdout && options.action != Action::Test && options.action != Action::List) {}

  int run(Args operands) {
    for (const std::string_view operand : orStandardInput(operands)) {
      if (operand == "-")
        convert(proc_.in(), {}, {});
      else
        visit(operand);
    }
    if (listedCount_ > 1 && !options_.quiet)
      printSizes(totals_, "(totals)");
    return status_;
  }

private:
  struct Sizes {
    uint64_t file = 0, compressed = 0, original = 0;
  };

  bool compresses() const { return options_.action == Action::Compress; }
  template <class... Parts> void fail(const Parts &...parts) {
    proc_.printError(format_.program, ": ", parts..., '\n');
    status_ = kErrorStatus;
  }
  template <class... Parts> void warn(const Parts &...parts) {
    if (!options_.quiet)
      proc_.printError(format_.program, ": ", parts..., '\n');
    status_ = status_ ? status_ : kWarningStatus;
  }

  // Empty if the suffix is not one of ours.
  String decompressedName(std::string_view path) const {
    for (const std::string_view suffix : {suffix_, format_.suffix, format_.tarSuffix})
      if (baseName(path).size() > suffix.size() && path.ends_with(suffix))
        return concat(path.substr(0, path.size() - suffix.size()), suffix == format_.tarSuffix ? ".tar" : "");
    return {};
  }

  void visit(std::string_view operand) {
    String root(operand);
    if (!compresses() && decompressedName(root).empty() && !proc_.files().stat(root, Follow::No))
      root += suffix_;
    for (Walk walk(proc_, root, options_.force || !makesFiles_ ? FollowLinks::Always : FollowLinks::Never);
         walk.next();) {
      if (walk.event() == Walk::Event::File && walk.stat()) {
        visitFile(walk.path(), *walk.stat(), walk.depth() > 0);
      } else if (walk.event() == Walk::Event::Enter && !options_.recursive) {
        warn(walk.path(), " is a directory -- ignored");
        walk.skip();
      } else if (walk.event() == Walk::Event::Missing || walk.event() == Walk::Event::Unreadable) {
        fail(walk.path(), ": ", walk.error().message());
      }
    }
  }

  void visitFile(std::string_view path, const Stat &file, bool wasFound) {
    if (file.isSymlink())
      return fail(path, ": ", Error(ELOOP).message());
    if (makesFiles_ && !file.isRegular())
      return warn(path, " is not a directory or a regular file - ignored");
    if (makesFiles_ && file.links > 1 && !options_.force)
      return warn(path, " has ", file.links - 1, " other link", file.links > 2 ? "s" : "", " -- file ignored");
    const bool hasSuffix = !decompressedName(path).empty();
    if (wasFound && hasSuffix == compresses())
      return;
    if (makesFiles_ && compresses() && hasSuffix && !options_.force) {
      if (!options_.quiet)
        proc_.printError(format_.program, ": ", path, " already has ",
                         path.substr(path.rfind('.') == kNotFound ? 0 : path.rfind('.')), " suffix -- unchanged\n");
      return;
    }
    if (makesFiles_ && !compresses() && !hasSuffix && !options_.output)
      return warn(path, ": unknown suffix -- ignored");
    if (Result<Reader> input = proc_.openReader(path))
      convert(*input, path, file);
    else
      fail(path, ": ", input.error().message());
  }

  // The path is empty for standard input.
  void convert(Reader &input, std::string_view path, Stat file) {
    if (!compresses() && options_.force && (options_.toStdout || path.empty()) &&
        detectCompression(input) != format_.compression) {
      copyInput(input, proc_.out());
      return;
    }
    const Ref<Decoder> decoder = compresses() ? nullptr : makeRef<Decoder>(input, format_.compression);
    if (decoder && !reportProblem(*decoder, path))
      return;
    String target = options_.output ? String(*options_.output)
                    : compresses()  ? concat(path, suffix_)
                                    : decompressedName(path);
    if (decoder && options_.keepName == Wish::Yes && !decoder->original().name.empty()) {
      target = concat(path.substr(0, path.rfind('/') + 1), baseName(decoder->original().name));
      file.modified = decoder->original().modified * kSecond;
    }
    const bool makesFile = makesFiles_ && (!path.empty() || options_.output);
    if (const Result<Stat> old = statUnnoted(proc_.files(), target, Follow::Yes);
        makesFile && old && old->id == file.id && !path.empty() && options_.output)
      return fail("Refusing to open an output file which will overwrite the input file");
    Writer output;
    if (makesFile && !create(target, output))
      return;
    Writer &sink = makesFile ? output : proc_.out();
    Sizes sizes = decoder ? decompress(decoder, sink) : compress(input, path, file, sink);
    const Error error = output.flush();
    if (error)
      fail(target, ": ", error.message());
    if (input.error())
      fail(path.empty() ? "stdin" : path, ": ", input.error().message());
    if (error || input.error() || (decoder && !reportProblem(*decoder, path))) {
      if (makesFile)
        proc_.files().unlink(target);
      return;
    }
    const bool removes = makesFile && !path.empty() && options_.keep == Wish::No;
    if (makesFile && !path.empty()) {
      const bool hasOwner = output.file()->stat().owner == file.owner;
      proc_.files().changeMode(target, hasOwner ? file.mode : keepOwner(proc_.files(), target, file.owner, file.mode));
      proc_.files().setTimes(target, file.accessed, file.modified);
    }
    if (const Error failure = removes ? proc_.files().unlink(path) : Error())
      warn(path, ": ", failure.message());
    sizes.file = path.empty() ? sizes.compressed : file.size;
    if (options_.action == Action::List)
      list(sizes, path.empty() ? "stdout" : target.empty() ? path : target);
    else if (options_.verbose && options_.action == Action::Test)
      proc_.printError(path, path.empty() ? "" : ":\t", " OK\n");
    else if (options_.verbose && !path.empty())
      proc_.printError(path, ":\t", savedPercent(sizes.compressed, sizes.original), " -- ",
                       options_.keep == Wish::No ? "replaced with " : "created ", makesFile ? target : "stdout", '\n');
  }

  bool create(std::string_view target, Writer &output) {
    const Error obstacle = options_.force ? proc_.files().unlink(target) : Error(EEXIST);
    const bool isClear = !obstacle || obstacle.is(ENOENT);
    Result<Writer> opened = proc_.openWriter(target, kOpenReplace | (isClear ? 0 : kOpenExclusive));
    if (opened)
      output = std::move(*opened);
    else if (opened.error().is(EEXIST))
      warn(target, " already exists;\tnot overwritten");
    else
      fail(target, ": ", opened.error().message());
    return static_cast<bool>(opened);
  }

  Sizes compress(Reader &input, std::string_view path, const Stat &file, Writer &sink) {
    OriginalFile original;
    if (options_.keepName != Wish::No && !path.empty())
      original = {String(baseName(path)), static_cast<uint32_t>(file.modified / kSecond)};
    const auto level =
        std::clamp<int64_t>(options_.level.value_or(format_.usualLevel), format_.lowestLevel, format_.highestLevel);
    Encoder encoder(sink, format_.compression, static_cast<int>(level), original);
    while (const Chunk bytes = input.next())
      if (encoder.writeChunk(proc_, bytes))
        break;
    encoder.finish(proc_);
    return {.compressed = encoder.bytesOut(), .original = encoder.bytesIn()};
  }

  Sizes decompress(const Ref<Decoder> &decoder, Writer &sink) {
    for (Reader decoded(proc_, decoder); const Chunk bytes = decoded.next();)
      if (options_.action == Action::Decompress)
        sink.write(bytes);
    return {.compressed = decoder->bytesIn(), .original = decoder->bytesOut()};
  }

  // False if the output is no good.
  bool reportProblem(const Decoder &decoder, std::string_view path) {
    if (decoder.problem() == Decoder::Problem::None)
      return true;
    const bool isWarning = decoder.problem() == Decoder::Problem::TrailingGarbage;
    if (!isWarning || !options_.quiet)
      proc_.printError(decoder.describeProblem(path.empty() ? "stdin" : path));
    status_ = isWarning && status_ != kErrorStatus ? kWarningStatus : kErrorStatus;
    return isWarning;
  }

  void list(const Sizes &sizes, std::string_view name) {
    if (listedCount_++ == 0 && !options_.quiet)
      proc_.out().write("         compressed        uncompressed  ratio uncompressed_name\n");
    printSizes(sizes, name);
    // gzip discounts the header of only the last file.
    totals_ = {totals_.file + sizes.file, totals_.file + sizes.compressed, totals_.original + sizes.original};
  }

  void printSizes(const Sizes &sizes, std::string_view name) {
    constexpr size_t kWidth = 19;
    writeRightAligned(proc_.out(), sizes.file, kWidth);
    writeRightAligned(proc_.out(), sizes.original, kWidth + 1);
    proc_.out().print(' ', savedPercent(sizes.compressed, sizes.original), ' ', name, '\n');
  }

  Process &proc_;
  const GzipOptions &options_;
  const CompressionFormat &format_;
  std::string_view suffix_;
  bool makesFiles_;
  int status_ = 0;
  size_t listedCount_ = 0;
  Sizes totals_;
};

enum class Role : uint8_t { Compress, Decompress, Cat };

template <Compression kCompression, Role kRole> int run(Process &proc, GzipOptions &options, Args operands) {
  if (options.action == Action::Default)
    options.action = kRole == Role::Compress ? Action::Compress : Action::Decompress;
  if (options.keep == Wish::Default)
    options.keep = kCompression == Compression::Zstd ? Wish::Yes : Wish::No;
  options.toStdout |= kRole == Role::Cat;
  if (options.suffix && options.suffix->empty())
    return proc.warn("invalid suffix ''");
  return Compressor(proc, options, formatOf(kCompression)).run(operands);
}

template <Compression kCompression, Role kRole> constexpr Command describe(std::string_view name) {
  constexpr std::string_view kVersions[] = {"1.12", "1.0.8", "(XZ Utils) 5.4.1", "1.5.4", "(XZ Utils) 5.4.1"};
  constexpr std::string_view kSummaries[] = {"Compress each FILE, or standard input.",
                                             "Decompress each FILE, or standard input.",
                                             "Decompress each FILE, or standard input, to standard output."};
  return makeCommand<run<kCompression, kRole>>(
      {.name = name,
       .usage = "[OPTION]... [FILE]...",
       .summary = kSummaries[static_cast<int>(kRole)],
       .options = std::span(kOptions).first(std::size(kOptions) - (kCompression == Compression::Gzip ? kNotInGzip : 0)),
       .version = kVersions[static_cast<int>(kCompression) - static_cast<int>(Compression::Gzip)],
       .usageHint = kCompression == Compression::Gzip ? "Try `gzip --help' for more information." : ""});
}

} // namespace

extern constexpr Command gzipCommand = describe<Compression::Gzip, Role::Compress>("gzip");
extern constexpr Command gunzipCommand = describe<Compression::Gzip, Role::Decompress>("gunzip");
extern constexpr Command zcatCommand = describe<Compression::Gzip, Role::Cat>("zcat");
extern constexpr Command bzip2Command = describe<Compression::Bzip2, Role::Compress>("bzip2");
extern constexpr Command bunzip2Command = describe<Compression::Bzip2, Role::Decompress>("bunzip2");
extern constexpr Command bzcatCommand = describe<Compression::Bzip2, Role::Cat>("bzcat");
extern constexpr Command xzCommand = describe<Compression::Xz, Role::Compress>("xz");
extern constexpr Command unxzCommand = describe<Compression::Xz, Role::Decompress>("unxz");
extern constexpr Command xzcatCommand = describe<Compression::Xz, Role::Cat>("xzcat");
extern constexpr Command zstdCommand = describe<Compression::Zstd, Role::Compress>("zstd");
extern constexpr Command unzstdCommand = describe<Compression::Zstd, Role::Decompress>("unzstd");
extern constexpr Command zstdcatCommand = describe<Compression::Zstd, Role::Cat>("zstdcat");
extern constexpr Command lzmaCommand = describe<Compression::Lzma, Role::Compress>("lzma");
extern constexpr Command unlzmaCommand = describe<Compression::Lzma, Role::Decompress>("unlzma");
extern constexpr Command lzcatCommand = describe<Compression::Lzma, Role::Cat>("lzcat");

} // namespace vshvm
