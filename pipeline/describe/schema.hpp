#pragma once

#include "pipeline/modules/registry.hpp"
#include "pipeline/value.hpp"

namespace headrace {

/// The JSON Schema (draft 7) of configs, in their usual spelling. It loads every module.
Value config_schema(Registry& registry);

}  // namespace headrace
