# A current Clang, over the C and C++ libraries of Debian's Emscripten.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSROOT /usr/share/emscripten/cache/sysroot)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_C_COMPILER_TARGET wasm32-unknown-emscripten)
set(CMAKE_CXX_COMPILER_TARGET wasm32-unknown-emscripten)
# What every browser has had since 2023, and Debian's wasm-opt can read.
set(CMAKE_C_FLAGS_INIT "-mcpu=mvp -msign-ext -mbulk-memory -mnontrapping-fptoint -mmutable-globals -msimd128")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -D_LIBCPP_ABI_VERSION=2 -fno-threadsafe-statics -mllvm -enable-emscripten-cxx-exceptions")
