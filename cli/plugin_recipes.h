// What `vshvm plugin install NAME` fetches.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace vshvm::cli {

struct Download {
  // Packages come through the user's own npm and pip, and so from the registries that those are set up for.
  enum class From : unsigned char { Npm, PyPi, HuggingFace };

  From from;
  std::string_view what;   // As "name@1.0", "name==1.0" or the path of a URL.
  std::string_view sha256; // Of the file as it arrives.
  int megabytes;
  // A script that takes what is needed from the file "$1". It runs in a sandbox, in the plugin's folder.
  std::string_view unpack;
  std::string_view platform = {}; // The tag of a wheel with native code. It ends with the processor's name.
};

struct Recipe {
  std::string_view name, summary;
  // The folder of plugins/ that runs it, or "guest" for what guests/builder/recipes builds. Empty for mere data.
  std::string_view library;
  std::string_view needs = {}; // Another recipe, which is installed first.
  std::span<const Download> downloads = {};
};

std::span<const Recipe> recipes();

} // namespace vshvm::cli
