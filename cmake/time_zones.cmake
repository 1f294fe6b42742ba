# The tz database is built into the program, so that TZ never makes a sandbox read the host's files. This joins the
# distinct zone files into one, and lists each name with its place there. Pages that nobody reads cost nothing.
include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)

# Some systems, Debian 13 among them, leave the older names such as US/Eastern out of their copy.
if(NOT VSHVM_FROM_SOURCE)
  find_path(ZONEINFO US/Eastern HINTS /usr/share/zoneinfo NO_DEFAULT_PATH)
endif()
if(VSHVM_FROM_SOURCE OR NOT ZONEINFO)
  fetch_package(time_zones FROM pip_wheel NAME tzdata VERSION 2026.6
                SHA256 0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec FOLDER tzdata/zoneinfo)
  set(ZONEINFO ${time_zones})
endif()

function(bundle_time_zones folder)
  file(GLOB_RECURSE names RELATIVE ${ZONEINFO} ${ZONEINFO}/*)
  list(FILTER names INCLUDE REGEX "^[A-Z][^.]*$") # Not the tables, nor the files that make a Python package of it.
  set(end 0)
  foreach(name IN LISTS names)
    file(REAL_PATH ${ZONEINFO}/${name} file)
    file(SIZE ${file} size)
    if(NOT DEFINED "offset_${file}")
      set("offset_${file}" ${end})
      math(EXPR end "${end} + ${size}")
      file(READ ${file} hex HEX)
      string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${hex})
      string(APPEND bytes "\n\"${escaped}\"")
    endif()
    string(APPEND index "{\"${name}\", ${offset_${file}}, ${size}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/time_zone_index.inc CONTENT "${index}")
  file(CONFIGURE OUTPUT ${folder}/time_zones.c @ONLY CONTENT
       "__attribute__((visibility(\"hidden\"))) const unsigned char vshvmTimeZones[] =@bytes@;\n")
  add_library(time_zones STATIC ${folder}/time_zones.c)
endfunction()

bundle_time_zones(${PROJECT_BINARY_DIR}/generated)
set_source_files_properties(text/time/zone_files.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
