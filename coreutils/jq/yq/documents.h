#pragma once

#include "coreutils/jq/host.h"
#include "coreutils/jq/yq/formats.h"

namespace vshvm::jq {

// All that one run of yq has read.
class Documents final : public Host {
public:
  struct Document {
    Value value, fileName;
    size_t fileIndex = 0, index = 0;
  };

  explicit Documents(Process &process) : Host(process) { documents = this; }

  bool nextInput(Value & /*input*/) override { return false; }
  Value inputFileName() const override { return all[current].fileName; }
  size_t inputLineNumber() const override { return 0; }

  Vector<Document> all; // Never empty while an expression runs.
  size_t current = 0;
  Layouts layouts;
  bool splitsDocuments = false;  // Each result is a document of its own.
  bool isResultHomeless = false; // The next belongs to no document: see homes.h.
};

} // namespace vshvm::jq
