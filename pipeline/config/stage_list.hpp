#pragma once

#include "pipeline/config/checker.hpp"
#include "pipeline/config/config.hpp"

namespace headrace {

/// What a stage may be called. Names become folders, and parts of keys for --set.
constexpr const char* stage_name_pattern = "^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$";

/// Reads the map of `stages` into `config.stages` and `config.order`, and checks that they form a
/// tree that the source, if it is known, can feed.
void read_stages(const Node& stages, Registry& registry, Checker& checker, Config& config);

}  // namespace headrace
