#include "cli/plugin_recipes.h"

namespace vshvm::cli {
namespace {

constexpr Recipe kRecipes[] = {
    {"sqlite3", "SQLite's shell, on the sandbox's files", "sqlite3"},
};

} // namespace

std::span<const Recipe> recipes() { return kRecipes; }

} // namespace vshvm::cli
