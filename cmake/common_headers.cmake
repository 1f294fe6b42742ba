# The standard headers that nearly every file reads are compiled once. Reading them would take a third of the build.
# GCC 12 forgets in such a file which of std::string's warnings it has ruled out, so the plugins, which would get
# false ones, do without it.
set(common_headers ${PROJECT_BINARY_DIR}/generated/common_headers.h)
foreach(name IN ITEMS algorithm array atomic bit cstring memory optional span stdexcept string utility vector)
  string(APPEND includes "#include <${name}>\n")
endforeach()
file(CONFIGURE OUTPUT ${common_headers} CONTENT "${includes}")
file(CONFIGURE OUTPUT ${common_headers}.cpp CONTENT "")
# ccache may give this checkout the one that it made for another, so Clang is not to look for that one's files.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp -Xclang -fno-validate-pch>")
add_library(common_headers OBJECT ${common_headers}.cpp)
target_precompile_headers(common_headers PRIVATE ${common_headers})
