#include "text/byte_vector.h"
#include "text/regex/engines.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

class LiteralRegex final : public Regex {
public:
  LiteralRegex(std::string_view literal, bool ignoreCase)
      : literal_(literal), finder_(literal_, ignoreCase), isOneByte_(literal.size() == 1 && !ignoreCase) {}

  bool matches(std::string_view text) override { return locate(text, 0) != kNotFound; }
  size_t findLine(std::string_view text, size_t from) override {
    return from < text.size() ? locate(text, from) : kNotFound;
  }
  bool findGroups(std::string_view text, size_t from, std::span<Span> groups, SearchSeries * /*series*/) override {
    const size_t start = locate(text, from);
    if (start != kNotFound && !groups.empty()) {
      groups[0] = {start, start + literal_.size()};
      std::fill(groups.begin() + 1, groups.end(), Span{});
    }
    return start != kNotFound;
  }

private:
  // It is often close by, as a field separator is.
  size_t findByte(std::string_view text, size_t from) const {
    if (from + kVectorSize <= text.size()) {
      const uint32_t hits = highBits(loadBytes(text.data() + from) == literal_[0]);
      if (hits)
        return from + std::countr_zero(hits);
    }
    return text.find(literal_[0], from);
  }

  size_t locate(std::string_view text, size_t from) const {
    const size_t start = isOneByte_ ? findByte(text, from) : finder_.find(text, from),
                 end = std::min(start, text.size());
    if (end > from + 1024)
      chargeScan((end - from) / 4);
    return start;
  }

  String literal_;
  LiteralFinder finder_;
  bool isOneByte_;
};

} // namespace

Ref<Regex> makeLiteralRegex(std::string_view literal, bool ignoreCase) {
  return makeRef<LiteralRegex>(literal, ignoreCase);
}

} // namespace vshvm::regex
