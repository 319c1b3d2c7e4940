// What bounds a run on this machine, and what overlap gains.
#pragma once

#include "pipeline/bench/findings.hpp"
#include "pipeline/bench/workload.hpp"

namespace headrace::benchmarking {

/// Measures each limit, and pairs it with the best rate that `rows` reached. add_own_stages() must
/// have been called on `registry`.
std::vector<Limit> measure_limits(const Workload& workload, const std::vector<Row>& rows,
                                  bool is_cold, Registry& registry, const Site& site);

/// Measures the overlap on the device of `row`.
Overlap measure_overlap(const Workload& workload, const Row& row, bool is_cold, Registry& registry,
                        const Site& site);

}  // namespace headrace::benchmarking
