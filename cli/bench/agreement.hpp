// The untimed pass, which runs each device once and compares what it gives with the CPU's.
#pragma once

#include <string>
#include <vector>

#include "cli/bench/difference.hpp"
#include "cli/bench/scratch.hpp"
#include "pipeline/config/config.hpp"

namespace headrace::cli::bench {

struct Compared {
  std::string device;
  /// Such as "output of sum", "sum.rows" or "table words/top".
  std::string what;
  Difference difference;
};

/// `devices` are those beside the CPU. The registry has bench's own stages.
std::vector<Compared> compare_devices(const ConfigRequest& request,
                                      const std::vector<std::string>& devices, Registry& registry,
                                      const Scratch& scratch);

}  // namespace headrace::cli::bench
