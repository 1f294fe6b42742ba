// A compiled awk program. Every variable, constant and temporary has a fixed slot, so an instruction names its operands
// directly. A function's slots are set aside only when it is called while already running.
#pragma once

#include "coreutils/awk/value.h"
#include "text/regex/regex.h"

namespace vshvm::awk {

using Slot = uint32_t;

enum class Op : uint8_t {
#define OP(name) name,
#include "coreutils/awk/opcodes.def"
};

enum class Builtin : uint8_t {
#define BUILTIN(name, method, ...) method,
#include "coreutils/awk/builtins.def"
};

struct BuiltinInfo {
  static constexpr uint16_t kAny = UINT16_MAX;
  std::string_view name;
  uint16_t fewest, most;
  uint8_t arrays;

  bool takesArrayAt(size_t index) const { return index < 8 && (arrays >> index & 1); }
};
inline constexpr BuiltinInfo kBuiltins[] = {
#define kAny BuiltinInfo::kAny
#define BUILTIN(name, method, ...) {name, __VA_ARGS__},
#include "coreutils/awk/builtins.def"
#undef kAny
};

// The first slots. The machine is told of assignments to those up to kLastWatched.
enum Special : Slot {
  kUntyped,
  kNF,
  kFS,
  kRS,
  kOFS,
  kFPAT,
  kFIELDWIDTHS,
  kIGNORECASE,
  kLastWatched = kIGNORECASE,
  kNR,
  kFNR,
  kORS,
  kFILENAME,
  kSUBSEP,
  kRSTART,
  kRLENGTH,
  kCONVFMT,
  kOFMT,
  kRT,
  kERRNO,
  kARGC,
  kARGIND,
  kBINMODE,
  kLINT,
  kPREC,
  kROUNDMODE,
  kTEXTDOMAIN,
  kARGV,
  kENVIRON,
  kPROCINFO,
  kSYMTAB,
  kFUNCTAB,
  kZero,
  kOne,
  kSpecialCount,
};
inline constexpr std::string_view kSpecialNames[kSpecialCount] = {
    "",          "NF",         "FS",    "RS",       "OFS",      "FPAT",    "FIELDWIDTHS", "IGNORECASE",
    "NR",        "FNR",        "ORS",   "FILENAME", "SUBSEP",   "RSTART",  "RLENGTH",     "CONVFMT",
    "OFMT",      "RT",         "ERRNO", "ARGC",     "ARGIND",   "BINMODE", "LINT",        "PREC",
    "ROUNDMODE", "TEXTDOMAIN", "ARGV",  "ENVIRON",  "PROCINFO", "SYMTAB",  "FUNCTAB"};

static_assert(kZero <= 32, "Program::mentionedSpecials has a bit for each");

// What --traditional and --posix choose.
enum class Dialect : uint8_t { Gnu, Traditional, Posix };

enum class Redirection : uint8_t { None, File, Append, Pipe, Coprocess };

struct Instruction {
  Op op;
  uint16_t x = 0;
  uint32_t a = 0, b = 0, c = 0;
};

// A name in the namespace `awk` is kept without it.
inline std::string_view withoutAwkPrefix(std::string_view name) {
  return name.substr(name.starts_with("awk::") ? 5 : 0);
}

struct Function {
  std::string_view name;
  uint32_t number;
  Vector<std::string_view> parameters;
  uint32_t entry = 0;
  Slot firstSlot = 0; // Its parameters and then its temporaries.
  uint32_t slotCount = 0;
  bool isDefined = false;
};

struct Source {
  String name; // Empty for the command line.
  Chunk text;
  uint32_t firstLine = 1; // Lines are numbered through all the sources.
};

struct Program : Cached {
  static constexpr uint32_t kNoCode = UINT32_MAX;

  // As "cmd. line:3: ".
  String describeLine(uint32_t line) const;
  std::optional<Slot> findGlobal(std::string_view name) const;
  std::string_view nameOf(Slot slot) const;
  const Function *findFunction(std::string_view name) const;
  // Except with --traditional, an escape such as \52 or \x2a in a regex is the operator that it spells.
  String withEscapedOperators(std::string_view pattern) const;
  bool mentions(Special special) const { return mentionedSpecials >> special & 1; }
  bool hasExtensions() const { return dialect == Dialect::Gnu; }
  bool isPosix() const { return dialect == Dialect::Posix; }
  bool readsOnlyDecimals() const { return !isPosix() && !readsAnyBase; }
  RegexFlags regexFlags(bool utf8) const { return (utf8 ? kRegexUtf8 : 0) | (hasExtensions() ? 0 : kRegexPosixOnly); }

  Vector<Source> sources;
  Vector<Ref<Block>> strings; // The bytes of the constants.
  Vector<Value> slots;        // As they start.
  Vector<std::pair<std::string_view, Slot>> globals;
  Vector<Ref<Regex>> regexes;
  Vector<Function> functions;
  Vector<Instruction> code;
  Vector<uint32_t> lines; // One for each instruction.
  Vector<Slot> lists;
  uint32_t nextRecord = 0, end = 0, finish = 0, halt = 0, beginFile = kNoCode, endFile = kNoCode; // BEGIN is at 0.
  uint32_t beginSize = 0, mentionedSpecials = 0;
  Slot gate = kUntyped;    // A regex, if the rules do nothing with a record that it does not match.
  size_t highestField = 0; // That the program can read.
  Dialect dialect = Dialect::Gnu;
  bool editsInPlace = false, readsAnyBase = false;
  uint32_t waysToIdentifiers = 0; // Mentions of PROCINFO that could reach its costly table "identifiers".
  String warnings;                // Lines that follow the program's name.
};

} // namespace vshvm::awk
