# The web terminal is built into the program. xterm.js comes through the user's own npm, pinned by hash. Without it the
# rest still builds, and the page says what is missing.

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

fetch_package(xterm FROM npm NAME @xterm/xterm VERSION 6.0.0 OPTIONAL
              SHA256 908e66e04af6c8dc6b00dd3b54de088e2e81e5ed866284fd6c2fb3c2d1c7a3f6 FOLDER package)
fetch_package(xterm_fit FROM npm NAME @xterm/addon-fit VERSION 0.11.0 OPTIONAL
              SHA256 26003b4517a132b64e4ff228fd88a5fda3fff5e606c76093f6dcff772e9ecec0 FOLDER package)
fetch_package(xterm_unicode FROM npm NAME @xterm/addon-unicode11 VERSION 0.9.0 OPTIONAL
              SHA256 b665667792f916873fe946ba98cc98a1a742af08e163fb66e1c0809c120ca42e FOLDER package)
if(NOT EXISTS ${xterm} OR NOT EXISTS ${xterm_fit} OR NOT EXISTS ${xterm_unicode})
  leave_out("the web terminal" "npm could not fetch xterm.js.")
else()
  add_notice(xterm.js ${xterm}/LICENSE ${xterm_fit}/LICENSE ${xterm_unicode}/LICENSE)
endif()
bundle_web_files(
  ${PROJECT_BINARY_DIR}/generated/web_files.c
  page ${PROJECT_SOURCE_DIR}/servers/web/index.html
  script ${PROJECT_SOURCE_DIR}/servers/web/terminal.js
  screen ${PROJECT_SOURCE_DIR}/servers/web/screen.js
  heldKeys ${PROJECT_SOURCE_DIR}/servers/web/held-keys.js
  touch ${PROJECT_SOURCE_DIR}/servers/web/touch.js
  openApi ${PROJECT_SOURCE_DIR}/docs/openapi.json
  xterm ${xterm}/lib/xterm.js
  xtermStyle ${xterm}/css/xterm.css
  xtermLicence ${xterm}/LICENSE
  fit ${xterm_fit}/lib/addon-fit.js
  unicode ${xterm_unicode}/lib/addon-unicode11.js)
