// Replacing matches as sed and awk do: an empty match counts, except straight after another match.
#pragma once

#include "text/regex/regex.h"
#include "text/scan.h"
#include "text/utf8.h"

namespace vshvm {

struct ReplaceRule {
  size_t first = 1;        // Which match is the first to be replaced.
  bool everywhere = false; // And all that follow it.
  bool utf8 = false;
};

// Appends the text to `out`, with `appendReplacement()` called in place of each chosen match once `groups` describes
// it. Returns how many there were; with none, it appends nothing.
template <class Out, class AppendReplacement>
size_t replaceMatches(Out &out, std::string_view text, Regex &regex, std::span<Span> groups, ReplaceRule rule,
                      AppendReplacement appendReplacement) {
  size_t seen = 0, replaced = 0, copied = 0, lastEnd = kNotFound;
  SearchSeries series;
  for (size_t from = 0; regex.search(text, from, groups, &series);) {
    const Span match = groups[0];
    if ((match.size() > 0 || match.start != lastEnd) && ++seen >= rule.first) {
      out += std::string_view(text.data() + copied, match.start - copied);
      appendReplacement();
      copied = match.end;
      ++replaced;
      if (!rule.everywhere)
        break;
    }
    if (seen % 16 == 15)
      chargeWork(256);
    from = lastEnd = match.end;
    if (from == text.size())
      break;
    if (match.size() == 0)
      from += decodeCharacter(text, from, rule.utf8).length;
  }
  if (replaced > 0)
    out += text.substr(copied);
  if (out.size() > 1024)
    chargeScan(out.size());
  return replaced;
}

} // namespace vshvm
