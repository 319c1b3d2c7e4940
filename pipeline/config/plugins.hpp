#pragma once

#include <string>
#include <vector>

#include "headrace/pipeline.hpp"
#include "pipeline/config/node.hpp"
#include "pipeline/modules/registry.hpp"

namespace headrace {

/// Loads the request's plugins, and those that the config has `named` unless the request forbids
/// it. Returns those that it left out for that. Throws UsageError at once if one cannot be loaded,
/// since each of its types would be one more mistake.
std::vector<std::string> read_plugins(const Node& root, const Value& named, const Request& request,
                                      const std::string& folder, Registry& registry,
                                      Problems& problems);

std::string why_left_out(const std::string& plugin);

}  // namespace headrace
