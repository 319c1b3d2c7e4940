#pragma once

#include <memory>

#include "headrace/result.hpp"
#include "pipeline/io/scratch.hpp"
#include "pipeline/modules/registry.hpp"
#include "pipeline/outcome.hpp"

namespace headrace {

/// The `.npy` files that a stage may write, by the names that it declares.
std::vector<std::string> arrays_declared(const Declaration& declaration);

/// `scratch` is where the run wrote for want of an `out`, or null. The registry is the run's.
Result as_result(Outcome outcome, Registry& registry, std::unique_ptr<Scratch> scratch = {});

}  // namespace headrace
