#pragma once

#include "headrace/value.hpp"
#include "pipeline/modules/registry.hpp"

namespace headrace {

/// The JSON Schema (draft 7) of configs, in their usual spelling. It loads every module.
Value config_schema(Registry& registry);

}  // namespace headrace
