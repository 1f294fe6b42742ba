# Configuring ends by saying how this build differs from a full one, so that no feature vanishes unnoticed.
include_guard(GLOBAL)

# add_to_summary(heading text...)
function(add_to_summary heading)
  string(CONCAT text ${ARGN})
  set_property(GLOBAL APPEND_STRING PROPERTY "vshvm ${heading}" "\n  ${text}")
endfunction()

function(leave_out feature)
  add_to_summary("leaves out" "${feature}: " ${ARGN})
endfunction()

function(print_summary)
  foreach(heading IN ITEMS "builds from source" "has no licence text for" "leaves out")
    get_property(lines GLOBAL PROPERTY "vshvm ${heading}")
    if(lines)
      message(NOTICE "vshvm ${heading}:${lines}") # To standard error, which the scripts do not hide.
    endif()
  endforeach()
  if(NOT lines)
    message(STATUS "vshvm leaves out nothing")
  endif()
endfunction()
cmake_language(DEFER CALL print_summary)
