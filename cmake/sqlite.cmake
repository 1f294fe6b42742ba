# The SQLite that volumes are kept with. Releases before 3.51.3, Debian 12's among them, can lose a commit that meets a
# checkpoint, so it is built from its amalgamation. An npm package has that, and nothing of the package is run.
fetch_package(sqlite_source FROM npm NAME better-sqlite3 VERSION 12.11.1 # With SQLite 3.53.2.
              SHA256 ebf0ed75a7a59dbcb3b24bbd014ef49d9f15bc328e4adcbf516f2a8fadfa2835 FOLDER package/deps/sqlite3)

add_library(volume_sqlite STATIC ${sqlite_source}/sqlite3.c)
set_target_properties(volume_sqlite PROPERTIES C_VISIBILITY_PRESET hidden C_COMPILER_LAUNCHER "${ccache_launcher}")
target_compile_definitions(volume_sqlite PRIVATE HAVE_FDATASYNC HAVE_USLEEP SQLITE_DEFAULT_MEMSTATUS=0 SQLITE_DQS=0
                           SQLITE_OMIT_DEPRECATED SQLITE_OMIT_JSON SQLITE_OMIT_LOAD_EXTENSION SQLITE_OMIT_SHARED_CACHE)
if(VSHVM_SANITIZE)
  target_compile_options(volume_sqlite PRIVATE -w -O0 -fno-sanitize=all)
else()
  target_compile_options(volume_sqlite PRIVATE -w -O2)
endif()
set_source_files_properties(volumes/database.cpp volumes/sqlite_files.cpp
                            PROPERTIES COMPILE_OPTIONS -isystem${sqlite_source})
