# Scripts and binary properties for \p{NAME}, from the Unicode Character Database. utf8proc has the general categories.
find_path(UNICODE_DATA Scripts.txt HINTS /usr/share/unicode /usr/share/unicode/ucd REQUIRED)

# Sets `lines` to those of a file that match, in lower case, without blanks or underscores, and with : between fields.
function(read_unicode_lines name pattern)
  file(STRINGS ${UNICODE_DATA}/${name} found REGEX ${pattern} ENCODING UTF-8)
  string(REPLACE "\\;" ":" found "${found}")
  string(REGEX REPLACE "#[^;]*|[ _]" "" found "${found}")
  string(TOLOWER "${found}" found)
  set(lines "${found}" PARENT_SCOPE)
endfunction()

function(bundle_unicode_properties folder)
  set(count 0)
  set(previous "")
  foreach(name IN ITEMS Scripts.txt PropList.txt emoji/emoji-data.txt)
    read_unicode_lines(${name} "^[0-9A-F]")
    foreach(line IN LISTS lines)
      string(REGEX MATCH "^(([0-9a-f]+)\\.\\.)?([0-9a-f]+):(.+)" line ${line})
      if(NOT "${CMAKE_MATCH_4}" STREQUAL "${previous}")
        set(previous ${CMAKE_MATCH_4})
        string(APPEND properties "{\"${previous}\", ${count}},\n")
      endif()
      if(CMAKE_MATCH_1)
        string(APPEND ranges "{0x${CMAKE_MATCH_2}, 0x${CMAKE_MATCH_3}},\n")
      else()
        string(APPEND ranges "{0x${CMAKE_MATCH_3}, 0x${CMAKE_MATCH_3}},\n")
      endif()
      math(EXPR count "${count} + 1")
    endforeach()
  endforeach()
  # A script goes by its long name, and a category by its short one.
  read_unicode_lines(PropertyValueAliases.txt "^(sc|gc) ")
  list(TRANSFORM lines REPLACE "^sc:([a-z]+):([a-z]+).*" "{\"\\1\", \"\\2\"}")
  list(TRANSFORM lines REPLACE "^gc:([a-z]+):([a-z]+).*" "{\"\\2\", \"\\1\"}")
  list(JOIN lines ",\n" aliases)
  file(CONFIGURE OUTPUT ${folder}/unicode_properties.inc CONTENT "constexpr Range kRanges[] = {${ranges}};
constexpr Property kProperties[] = {${properties}{\"\", ${count}}};\nconstexpr Alias kAliases[] = {${aliases}};\n")
endfunction()

bundle_unicode_properties(${PROJECT_BINARY_DIR}/generated)
set_source_files_properties(text/regex/unicode_properties.cpp PROPERTIES INCLUDE_DIRECTORIES
                            ${PROJECT_BINARY_DIR}/generated)
