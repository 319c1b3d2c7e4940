#include "pipeline/config/plugins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "pipeline/inputs/paths.hpp"

namespace headrace {

std::vector<std::string> read_plugins(const Node& root, const Value& named, const Request& request,
                                      const std::string& folder, Registry& registry,
                                      Problems& problems) {
  for (const std::string& path : request.plugins) registry.load_plugin(path);
  const std::vector<std::string> given = registry.plugins();
  const auto file_name = [](const std::filesystem::path& path) { return path.filename(); };

  std::vector<std::string> left_out;
  for (const Value& written : named.as<Value::List>()) {
    const Place& place = root.find("plugins")->place;
    const std::string path =
        resolve_path(place.flag.empty() ? folder : "", written.as<std::string>());
    if (std::ranges::count(given, file_name(path), file_name) > 0) continue;
    if (!request.loads_its_plugins) {
      left_out.push_back(path);
      continue;
    }
    try {
      registry.load_plugin(path);
    } catch (const UsageError& error) {
      problems.add(place, error.what() +
                              std::string(is_there(path) ? "" : "; say where it is with --plugin"));
      problems.throw_if_any();
    }
  }
  return left_out;
}

std::string why_left_out(const std::string& plugin) {
  return fmt::format(
      "the plugin {0} is not loaded, since it is code; if you trust it, add --plugin {0}", plugin);
}

}  // namespace headrace
