# The web terminal is built into the program. xterm.js comes through the user's own npm, pinned by hash. Without it the
# rest still builds, and the page says what is missing.
function(fetch_from_npm package archive hash folder)
  if(EXISTS ${folder}/package)
    return()
  endif()
  file(MAKE_DIRECTORY ${folder})
  execute_process(COMMAND npm pack --silent --prefer-offline --fetch-retries=1 ${package} WORKING_DIRECTORY ${folder}
                  OUTPUT_QUIET TIMEOUT 120)
  if(NOT EXISTS ${folder}/${archive})
    message(WARNING "`npm pack ${package}` failed, so `vshvm serve` will have no web terminal")
    return()
  endif()
  file(SHA256 ${folder}/${archive} found)
  if(NOT found STREQUAL hash)
    message(FATAL_ERROR "${package} has the SHA-256 ${found}, not ${hash}")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${folder}/${archive} DESTINATION ${folder})
endfunction()

# Takes pairs of a name and a file. Each becomes the C string vshvmWeb_NAME, which is empty if the file is missing.
function(bundle_web_files source)
  while(ARGN)
    list(POP_FRONT ARGN name file)
    string(APPEND text "\".global vshvmWeb_${name}\\n.hidden vshvmWeb_${name}\\nvshvmWeb_${name}:\\n\"\n")
    if(EXISTS ${file})
      file(SHA256 ${file} hash) # So that ccache sees a change.
      string(APPEND text "\".incbin \\\"${file}\\\" /* ${hash} */\\n\"\n")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    endif()
    string(APPEND text "\".byte 0\\n\"\n")
  endwhile()
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
__asm__(".section .rodata.web_files, \"a\"\n" @text@ ".previous");
]])
  add_library(web_files STATIC ${source})
endfunction()

set(npm_folder ${PROJECT_BINARY_DIR}/generated/npm)
fetch_from_npm(@xterm/xterm@6.0.0 xterm-xterm-6.0.0.tgz
               908e66e04af6c8dc6b00dd3b54de088e2e81e5ed866284fd6c2fb3c2d1c7a3f6 ${npm_folder}/xterm)
fetch_from_npm(@xterm/addon-fit@0.11.0 xterm-addon-fit-0.11.0.tgz
               26003b4517a132b64e4ff228fd88a5fda3fff5e606c76093f6dcff772e9ecec0 ${npm_folder}/fit)
bundle_web_files(
  ${PROJECT_BINARY_DIR}/generated/web_files.c
  page ${PROJECT_SOURCE_DIR}/servers/web/index.html
  script ${PROJECT_SOURCE_DIR}/servers/web/terminal.js
  openApi ${PROJECT_SOURCE_DIR}/docs/openapi.json
  xterm ${npm_folder}/xterm/package/lib/xterm.js
  xtermStyle ${npm_folder}/xterm/package/css/xterm.css
  xtermLicence ${npm_folder}/xterm/package/LICENSE
  fit ${npm_folder}/fit/package/lib/addon-fit.js)
