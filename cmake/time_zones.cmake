# The tz database is built into the program, so that TZ never makes a sandbox read the host's files. This joins the
# distinct zone files into one, and lists each name with its place there. Pages that nobody reads cost nothing.
find_path(ZONEINFO America/New_York HINTS /usr/share/zoneinfo REQUIRED)

function(bundle_time_zones folder)
  file(GLOB_RECURSE names RELATIVE ${ZONEINFO} ${ZONEINFO}/*)
  list(FILTER names INCLUDE REGEX "^[A-Z]")
  set(end 0)
  set(files "")
  foreach(name IN LISTS names)
    file(REAL_PATH ${ZONEINFO}/${name} file)
    file(SIZE ${file} size)
    if(NOT DEFINED "offset_${file}")
      set("offset_${file}" ${end})
      math(EXPR end "${end} + ${size}")
      list(APPEND files ${file})
    endif()
    string(APPEND index "{\"${name}\", ${offset_${file}}, ${size}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/time_zone_index.inc CONTENT "${index}")
  add_custom_command(OUTPUT ${folder}/time_zones.bin DEPENDS ${folder}/time_zone_index.inc
                     COMMAND ${CMAKE_COMMAND} -E cat ${files} > ${folder}/time_zones.bin COMMENT "Bundling time zones")
  file(CONFIGURE OUTPUT ${folder}/time_zones.c CONTENT [[
__asm__(".section .rodata.time_zones, \"a\"\n.global vshvmTimeZones\n.hidden vshvmTimeZones\n"
        "vshvmTimeZones: .incbin \"${folder}/time_zones.bin\"\n.previous");
]])
  set_source_files_properties(${folder}/time_zones.c PROPERTIES OBJECT_DEPENDS ${folder}/time_zones.bin)
  add_library(time_zones STATIC ${folder}/time_zones.c)
endfunction()

bundle_time_zones(${PROJECT_BINARY_DIR}/generated)
set_source_files_properties(text/time/zone.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
