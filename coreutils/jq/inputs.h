#pragma once

#include "coreutils/jq/host.h"
#include "coreutils/jq/json_parser.h"
#include "vm/kernel/streams.h"

namespace vshvm::jq {

struct InputFormat {
  bool raw = false, slurp = false;
  JsonParser::Options json;
};

// jq's inputs: its files, read as one stream of JSON texts or of lines.
class FileInputs final : public Host {
public:
  using Host::Host;

  void open(Args paths, InputFormat format);
  bool nextInput(Value &input) override;
  Value inputFileName() const override { return name_ ? Value::fromBytes(*name_) : Value(); }
  size_t inputLineNumber() const override;
  bool hasFailed() const { return hasFailed_; }

private:
  bool nextText(Value &text);
  bool nextLine(Value &line);
  bool slurp(Value &all);
  // False at the end of the last file.
  bool readMore();

  Args paths_;
  InputFormat format_;
  std::optional<Reader> reader_;
  std::optional<std::string_view> name_;
  Chunk chunk_;
  JsonParser parser_;
  size_t linesRead_ = 0, linesBeforeFile_ = 0;
  bool hasFailed_ = false, hasEnded_ = false, hasSlurped_ = false;
};

} // namespace vshvm::jq
