# A project of its own. It uses the installed package, or with -DVSHVM_GIT=URL, builds vshvm from there.
cmake_minimum_required(VERSION 3.25)
project(vshvm_examples LANGUAGES C CXX)

if(VSHVM_GIT)
  include(FetchContent)
  FetchContent_Declare(vshvm GIT_REPOSITORY ${VSHVM_GIT} GIT_TAG main ${VSHVM_FETCH_OPTIONS})
  FetchContent_MakeAvailable(vshvm)
else()
  find_package(vshvm 0.1 REQUIRED)
endif()

add_executable(embed_cpp embed.cpp)
target_link_libraries(embed_cpp PRIVATE vshvm::vshvm)

add_executable(embed_c embed.c)
target_link_libraries(embed_c PRIVATE vshvm::vshvm)

add_library(greet MODULE plugin.c)
target_link_libraries(greet PRIVATE vshvm::headers)
set_target_properties(greet PROPERTIES PREFIX "")
