#include "coreutils/archives/zip/names.h"

#include "text/pattern/pattern.h"

namespace vshvm::zip {

String fromDosCodePage(std::string_view name) {
  // For the bytes from 0x80 up. What Latin-1 lacks, such as the lines of boxes, gets something that looks like it.
  constexpr std::string_view kLatin1 = "\xC7\xFC\xE9\xE2\xE4\xE0\xE5\xE7\xEA\xEB\xE8\xEF\xEE\xEC\xC4\xC5"
                                       "\xC9\xE6\xC6\xF4\xF6\xF2\xFB\xF9\xFF\xD6\xDC\xF8\xA3\xD8\xD7\x83"
                                       "\xE1\xED\xF3\xFA\xF1\xD1\xAA\xBA\xBF\xAE\xAC\xBD\xBC\xA1\xAB\xBB"
                                       "\xA6\xA6\xA6\xA6\xA6\xC1\xC2\xC0\xA9\xA6\xA6\x2B\x2B\xA2\xA5\x2B"
                                       "\x2B\x2D\x2D\x2B\x2D\x2B\xE3\xC3\x2B\x2B\x2D\x2D\xA6\x2D\x2B\xA4"
                                       "\xF0\xD0\xCA\xCB\xC8\x69\xCD\xCE\xCF\x2B\x2B\xA6\x5F\xA6\xCC\xAF"
                                       "\xD3\xDF\xD4\xD2\xF5\xD5\xB5\xFE\xDE\xDA\xDB\xD9\xFD\xDD\xAF\xB4"
                                       "\xAD\xB1\x3D\xBE\xB6\xA7\xF7\xB8\xB0\xA8\xB7\xB9\xB3\xB2\xA6\xA0";
  String converted(name);
  for (char &byte : converted)
    if (byte & 0x80)
      byte = kLatin1[byte & 0x7F];
  return converted;
}

PatternList::PatternList(Process &proc, Args patterns, bool ignoreCase)
    : proc_(proc), patterns_(patterns), ignoreCase_(ignoreCase) {
  Vector<PatternIndex::Entry> entries;
  for (const std::string_view pattern : patterns)
    entries.push_back({pattern, true, entries.size()});
  index_ = PatternIndex(entries);
}

Vector<size_t> PatternList::findAll(std::string_view name) const {
  const PatternFlags flags = kPatternUtf8 | (ignoreCase_ ? kPatternIgnoreCase : 0);
  Vector<size_t> places = index_.candidatesFor(name);
  std::erase_if(places, [&](size_t place) {
    proc_.work(8);
    return !Pattern::cached(proc_.cache(), patterns_[place], flags)->matches(name);
  });
  return places;
}

} // namespace vshvm::zip
