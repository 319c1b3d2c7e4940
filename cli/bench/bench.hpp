// `headrace bench`.
#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace headrace::cli::bench {

struct Wishes {
  std::size_t runs = 5;
  /// Each is KEY=VALUE,VALUE...
  std::vector<std::string> sweeps;
  bool is_cold = false;
  bool json = false;
  /// Both may be empty.
  std::string out;
  std::string baseline;
};

ExitCode bench_command(const ConfigRequest& request, const Wishes& wishes);

}  // namespace headrace::cli::bench
