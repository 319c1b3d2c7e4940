#include "pipeline/config/building.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <stdexcept>
#include <vector>

#include "pipeline/system/child_process.hpp"

namespace headrace {
namespace {

bool is_executable(const std::filesystem::path& file) { return access(file.c_str(), X_OK) == 0; }

}  // namespace

void build_missing_modules(const std::filesystem::path& folder,
                           const std::set<std::string>& files) {
  std::vector<std::string> command{folder / "build_module"};
  for (const std::string& file : files) {
    // The linker makes a file executable last, so one that it is still writing counts as missing.
    if (!is_executable(folder / file)) command.push_back(std::filesystem::path(file).stem());
  }
  if (command.size() == 1 || !is_executable(command[0])) return;
  if (run_to_its_end({command[0], command}).code != 0)
    throw std::runtime_error(
        fmt::format("cannot build the module \"{}\"; scripts/build builds them all", command[1]));
}

}  // namespace headrace
