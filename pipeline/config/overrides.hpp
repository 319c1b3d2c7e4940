#pragma once

#include "pipeline/config/config.hpp"
#include "pipeline/config/node.hpp"

namespace headrace {

/// Writes the request's overrides and inputs into the tree, so that they are checked like the rest.
void apply_request(const ConfigRequest& request, Node& root, Problems& problems);

}  // namespace headrace
