#pragma once

#include <string>
#include <vector>

#include "pipeline/config/config.hpp"

namespace headrace {

/// Reads no input. Throws one UsageError with every mistake.
Config load_config(const Request& request, Registry& registry);

/// A config as another run has resolved it.
struct StoredConfig {
  std::string name;
  Value resolved;
  /// That run's, from which the paths lead.
  std::string working_folder;
};

/// Leaves out its `run`.
Config load_config(const StoredConfig& stored, const std::vector<Override>& overrides,
                   Registry& registry);

}  // namespace headrace
