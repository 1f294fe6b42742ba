# Other people's sources and headers come from a package registry, through the user's own client and its settings, at a
# pinned version and checksum. To add a registry, define download_from_NAME as those below are.
include_guard(GLOBAL)

# Each leaves the package's archive, and nothing else, in `folder`.
function(download_from_npm package version folder)
  # The options undo what an npm that runs this build may have put in the environment.
  execute_process(COMMAND npm pack --loglevel=error --prefer-offline --fetch-retries=1 --ignore-scripts --dry-run=false
                          --pack-destination=${folder} ${package}@${version}
                  WORKING_DIRECTORY ${folder} OUTPUT_QUIET TIMEOUT 600)
endfunction()

function(run_pip package version folder checksum form)
  file(WRITE ${folder}.txt "${package}==${version} --hash=sha256:${checksum}\n")
  # A pip that runs this build hides the installed packages, pip among them, with these variables.
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=PYTHONNOUSERSITE
                          pip3 download --quiet --disable-pip-version-check --no-deps ${form}=${package}
                          --requirement=${folder}.txt --dest=${folder} TIMEOUT 600)
endfunction()

# A source distribution. pip asks it for its metadata, so it must check the checksum itself, before that.
function(download_from_pip)
  run_pip(${ARGN} --no-binary)
endfunction()

function(download_from_pip_wheel)
  run_pip(${ARGN} --only-binary)
endfunction()

# `cargo info` downloads a crate without its dependencies, into cargo's own cache.
function(download_from_cargo package version folder)
  execute_process(COMMAND cargo info --quiet ${package}@${version} WORKING_DIRECTORY ${folder} OUTPUT_QUIET TIMEOUT 600)
  file(GLOB found $ENV{CARGO_HOME}/registry/cache/*/${package}-${version}.crate
                  $ENV{HOME}/.cargo/registry/cache/*/${package}-${version}.crate)
  file(COPY ${found} DESTINATION ${folder})
endfunction()

# A file of Debian 13: a source package's original archive, or a binary package, for its headers. CMake fetches it from
# the mirror that the user names. Without one apt does, from the machine's mirror, with lists that apt's own never see.
set(VSHVM_DEBIAN_MIRROR "" CACHE STRING "The URL of a mirror of Debian, for a machine whose apt has none")
function(download_from_debian package version folder checksum file)
  cmake_path(GET file FILENAME name)
  foreach(mirror IN ITEMS ${VSHVM_DEBIAN_MIRROR} $ENV{VSHVM_DEBIAN_MIRROR})
    file(DOWNLOAD ${mirror}/pool/main/${file} ${folder}/${name} STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 60)
    if(NOT status MATCHES "^0;")
      message(NOTICE "${mirror}/pool/main/${file}: ${status}")
      file(REMOVE ${folder}/${name})
    endif()
    return()
  endforeach()

  execute_process(COMMAND apt-get indextargets --no-release-info "--format=$(REPO_URI)" OUTPUT_VARIABLE mirrors)
  if(NOT mirrors MATCHES "([^\n]*/debian/)\n")
    return()
  endif()
  set(mirror ${CMAKE_MATCH_1})
  if(name MATCHES "\\.deb$")
    set(kind deb)
    set(request download ${package}=${version})
  else()
    set(kind deb-src)
    set(request source --download-only --only-source ${package})
  endif()
  set(lists ${PROJECT_BINARY_DIR}/apt/${kind})
  file(WRITE ${lists}.list "${kind} ${mirror} trixie main\n")
  file(MAKE_DIRECTORY ${lists}/partial)
  set(apt apt-get -qq -oDir::Etc::SourceList=${lists}.list -oDir::Etc::SourceParts=- -oDir::State::Lists=${lists}
          -oDir::Cache=${lists} -oAPT::Architecture=amd64 -oAcquire::Languages=none -oAPT::Sandbox::User=root)
  execute_process(COMMAND ${apt} update OUTPUT_QUIET TIMEOUT 600)
  execute_process(COMMAND ${apt} ${request} WORKING_DIRECTORY ${folder}/.. OUTPUT_QUIET TIMEOUT 600)
  file(RENAME ${folder}/../${name} ${folder}/${name} RESULT ignored) # The caller reports that it is missing.
endfunction()

# fetch_package(VARIABLE FROM registry NAME package VERSION version SHA256 checksum FOLDER path
#               [FILE path] [INNER archive] [ONLY pattern...] [OPTIONAL])
#
# Sets VARIABLE to a copy of one FOLDER of the package, or of ONLY some of what is in it. FILE is the package's path in
# Debian's pool. INNER names an archive inside the package that has that folder.
# If an OPTIONAL package cannot be downloaded, the copy does not exist. For a build without a network, the user gives
# that folder as -DVSHVM_VARIABLE=FOLDER, with the name in capitals.
#
# All builds of one user share the copy, and since its path is the same for them, what ccache has made of it.
function(fetch_package variable)
  cmake_parse_arguments(PARSE_ARGV 1 the OPTIONAL "FROM;NAME;VERSION;SHA256;FILE;INNER;FOLDER" ONLY)
  string(TOUPPER VSHVM_${variable} option)
  set(${option} "" CACHE PATH "The folder ${the_FOLDER} of ${the_NAME} ${the_VERSION}, in place of a download")
  if(${option})
    set(${variable} ${${option}} PARENT_SCOPE)
    return()
  endif()

  if(IS_ABSOLUTE "$ENV{XDG_CACHE_HOME}")
    set(cache $ENV{XDG_CACHE_HOME}/vshvm)
  elseif(IS_DIRECTORY "$ENV{HOME}")
    set(cache $ENV{HOME}/.cache/vshvm)
  else()
    set(cache ${PROJECT_BINARY_DIR}/downloads)
  endif()
  string(REPLACE "/" "-" copy ${the_NAME}-${the_VERSION})
  set(copy ${cache}/${copy})
  set(${variable} ${copy} PARENT_SCOPE)
  file(LOCK ${copy}.lock GUARD FUNCTION)
  if(EXISTS ${copy})
    return()
  endif()

  set(scratch ${copy}.partial)
  file(REMOVE_RECURSE ${scratch})
  file(MAKE_DIRECTORY ${scratch}/download)
  message(STATUS "Fetching ${the_NAME} ${the_VERSION}")
  cmake_language(CALL download_from_${the_FROM} ${the_NAME} ${the_VERSION} ${scratch}/download ${the_SHA256} ${the_FILE})
  file(GLOB archive ${scratch}/download/*)
  if(NOT archive AND the_OPTIONAL)
    return()
  elseif(NOT archive AND the_FROM STREQUAL debian)
    message(FATAL_ERROR "Could not fetch ${the_NAME} ${the_VERSION} from Debian's archive. Install that library, or set "
                        "VSHVM_DEBIAN_MIRROR to the URL of a mirror, or give -D${option}=FOLDER, a copy of its ${the_FOLDER}.")
  elseif(NOT archive)
    message(FATAL_ERROR "${the_FROM} could not fetch ${the_NAME} ${the_VERSION}. If it is missing, run scripts/install. "
                        "Without a network, give -D${option}=FOLDER, a copy of its ${the_FOLDER}.")
  endif()
  file(SHA256 ${archive} found)
  if(NOT found STREQUAL the_SHA256)
    message(FATAL_ERROR "${archive} has the SHA-256 ${found}, not ${the_SHA256}")
  endif()
  if(the_INNER)
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${scratch} PATTERNS ${the_INNER})
    set(archive ${scratch}/${the_INNER})
  endif()
  if(NOT the_ONLY)
    set(the_ONLY *)
  endif()
  list(TRANSFORM the_ONLY PREPEND ${the_FOLDER}/)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${scratch} PATTERNS ${the_ONLY})
  file(RENAME ${scratch}/${the_FOLDER} ${copy})
  file(REMOVE_RECURSE ${scratch})
endfunction()
