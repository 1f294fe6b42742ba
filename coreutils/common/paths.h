// Taking paths apart and putting them together.
#pragma once

#include "text/paths.h"
#include "vm/kernel/process.h"

namespace vshvm {

// The root keeps one.
std::string_view withoutTrailingSlashes(std::string_view path);
// As the commands of these names.
std::string_view baseName(std::string_view path);
std::string_view directoryName(std::string_view path);
String joinPath(std::string_view directory, std::string_view name);

enum class MustExist : uint8_t { Everything, AllButLast, Nothing };
// An absolute path without `.` and `..`, and with Follow::Yes without links.
Result<String> canonicalPath(Process &proc, std::string_view path, MustExist mustExist, Follow follow = Follow::Yes);
// The way from one canonical path, a directory, to another.
String relativePath(std::string_view from, std::string_view to);

} // namespace vshvm
