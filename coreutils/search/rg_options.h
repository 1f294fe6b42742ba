#pragma once

#include "coreutils/common/encodings.h"
#include "coreutils/common/error_numbers.h"
#include "coreutils/search/file_types.h"
#include "coreutils/search/path_rules.h"
#include "vm/kernel/command.h"

namespace vshvm::rg {

inline constexpr int kTrouble = 2;

enum class Mode : uint8_t { Lines, Count, CountMatches, FilesWithMatches, FilesWithoutMatch, Json, Files, TypeList };
enum class Case : uint8_t { Sensitive, Ignored, Smart };
enum class Engine : uint8_t { Default, Pcre, Automatic };
enum class Bounds : uint8_t { None, Word, Line };
enum class Order : uint8_t { Path, Modified, Accessed, Created };
enum Part : uint8_t { kPath, kLineNumber, kColumn, kMatch, kPartCount };

struct Paint {
  String foreground, background; // As the numbers of an escape sequence.
  bool bold = false, underlined = false;
};

struct Options {
  struct Glob {
    std::string_view text;
    bool ignoresCase;
  };
  struct TypeChoice {
    std::string_view name;
    bool isWanted;
  };

  Mode mode = Mode::Lines;

  Vector<String> patterns;
  Case letterCase = Case::Sensitive;
  Engine engine = Engine::Default;
  Bounds bounds = Bounds::None;
  bool hasPatterns = false, fixedStrings = false, inverts = false, multiline = false, dotAll = false, crlf = false,
       nulLines = false, unicode = true;

  Vector<Glob> globs;
  Vector<TypeChoice> typeChoices;
  Vector<std::string_view> ignoreFiles;
  FileTypes types;
  uint64_t mostDepth = UINT64_MAX, largestFile = UINT64_MAX;
  Order order = Order::Path;
  int unrestrictions = 0;
  bool reversesOrder = false, followsLinks = false, staysOnMount = false, seesHidden = false, globsIgnoreCase = false,
       ignoreFilesIgnoreCase = false;
  bool ignores = true, usesDotIgnore = true, usesGit = true, usesGitExclude = true, usesGitGlobal = true,
       usesParents = true, usesIgnoreFiles = true, requiresGit = true;
  bool searchesBinary = false, allIsText = false, decompresses = false;
  bool readsByteOrderMark = true;
  std::optional<Encoding> encoding;
  std::string_view preprocessor;
  Vector<std::string_view> preprocessorGlobs;

  uint64_t before = 0, after = 0, mostSelected = UINT64_MAX, mostColumns = 0;
  std::optional<bool> showsName, numbersLines, usesHeadings, usesColor;
  std::optional<std::string_view> replacement, contextSeparator = "--";
  std::string_view matchFieldSeparator = ":", contextFieldSeparator = "-", pathSeparator;
  Paint paints[kPartCount] = {{"35"}, {"32"}, {}, {"31", "", true}};
  bool quiet = false, silent = false, silentOnIgnoreFiles = false, showsOffset = false, showsColumn = false,
       onlyMatches = false, vimgrep = false;
  bool passesAll = false, previewsLongLines = false, trims = false, nulAfterName = false, includesZero = false,
       showsStatistics = false, flushesLines = false;
};

// rg's messages have no name before them.
template <class... Parts> [[noreturn]] void die(Process &proc, const Parts &...parts) {
  proc.printError(parts..., '\n');
  proc.exit(kTrouble);
}
inline String describe(std::string_view path, Error error) {
  return concat(path, ": ", error.message(), " (os error ", linuxNumberOf(error), ')');
}

int run(Process &proc, Options &options, Args operands);

} // namespace vshvm::rg
