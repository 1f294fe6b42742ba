// The engine of bash's printf builtin and of the printf program.
#pragma once

#include "base/cache.h"
#include "text/format/format.h"

namespace vshvm {

enum class PrintfDialect : uint8_t { Bash, Gnu };

// The arguments after the format, and the little else that printf needs from its caller.
class PrintfCaller {
public:
  // Valid until the next call.
  virtual std::string_view text(size_t index) = 0;
  // True if the argument is held as an integer, which saves making and parsing its text.
  virtual bool integer(size_t /*index*/, int64_t & /*value*/) { return false; }
  // A message for standard error, to follow "printf: ".
  virtual void report(std::string_view message) = 0;
  // For bash's %(format)T. An instant of -1 is now, and -2 is when the shell started.
  virtual void appendTime(String & /*out*/, std::string_view /*format*/, int64_t /*instant*/) {}
  // For bash's %n. False if the name is not valid.
  virtual bool assign(std::string_view /*name*/, int64_t /*value*/) { return true; }

protected:
  ~PrintfCaller() = default;
};

// Immutable, so threads may share one. A mistake in the format is reported when output reaches it.
class PrintfFormat final : public Cached {
public:
  static Ref<PrintfFormat> compile(std::string_view format, PrintfDialect dialect, bool utf8);
  static Ref<PrintfFormat> cached(Cache &cache, std::string_view format, PrintfDialect dialect, bool utf8);

  // Appends to `out`, using the format again while arguments remain. Returns the command's status.
  int print(String &out, PrintfCaller &caller, size_t argumentCount) const;

private:
  class Parser;
  class Run;
  enum class Action : uint8_t {
    None,
    ShortText,
    ShortInteger,
    Text,
    Integer,
    Float,
    Character,
    Escaped,
    Quoted,
    Time,
    Count,
    Warn,
    Fail,
    Stop
  };
  // Literal text and then an action. `detail` is a time format or a message.
  struct Step {
    uint32_t literalStart = 0, literalSize = 0, detailSize = 0;
    Action action = Action::None;
    Conversion conversion;
  };

  String bytes_; // Each step's literal and then its detail.
  Vector<Step> steps_;
  PrintfDialect dialect_ = PrintfDialect::Bash;
  bool utf8_ = true;
};

} // namespace vshvm
