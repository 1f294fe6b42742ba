// What openssl's subcommands share.
#pragma once

#include "coreutils/common/hasher.h"

namespace vshvm {

// Walks a subcommand's words. An option is a whole word after one or two dashes, and the first operand ends them.
class OpensslArguments {
public:
  OpensslArguments(Process &proc, std::string_view subcommand, Args words)
      : proc_(proc), subcommand_(subcommand), rest_(words) {}

  std::string_view subcommand() const { return subcommand_; }
  // False after the last option.
  bool nextOption();
  // Without its dashes.
  std::string_view option() const { return option_; }
  std::string_view takeValue();
  Args operands() const { return rest_; }
  int64_t parseNumber(std::string_view text);

  // These end the command. The second notes `word` as missing.
  [[noreturn]] void fail(std::string_view complaint = {});
  [[noreturn]] void refuse(std::string_view complaint, std::string_view word);

private:
  Process &proc_;
  std::string_view subcommand_, option_;
  std::optional<std::string_view> attachedValue_; // After =, until it is taken.
  Args rest_;
};

// Writes the line, which has no command's name before it, and ends the command.
[[noreturn]] void failOpenssl(Process &proc, std::string_view message);
Reader openOpensslInput(Process &proc, std::string_view path);

// Standard output for "-", or else a file.
class OpensslOutput {
public:
  OpensslOutput(Process &proc, std::string_view path);

  // From here on, write() encodes: in lines of 64 digits, or else with no newline at all.
  void startBase64(bool breaksLines);
  void write(std::string_view bytes);
  void finish();

private:
  void encode(std::string_view bytes);

  Process &proc_;
  std::optional<Writer> file_;
  Writer &writer_;
  String pending_; // Less than a line's bytes.
  bool encodes_ = false, breaksLines_ = false;
};

struct NamedDigest {
  std::string_view name, title;
  const nettle_hash *hash;
};
// By any of its names, in either case. Null if there is none.
const NamedDigest *findOpensslDigest(std::string_view name);
bool isOpensslCipher(std::string_view name);

int runOpensslDgst(Process &proc, OpensslArguments &arguments);
int runOpensslPasswd(Process &proc, OpensslArguments &arguments);
int runOpensslEnc(Process &proc, OpensslArguments &arguments);

} // namespace vshvm
