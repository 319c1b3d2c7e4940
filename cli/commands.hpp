#pragma once

#include <string>

#include "pipeline/config/config.hpp"

namespace headrace::cli {

enum class ExitCode : std::uint8_t { ok = 0, failed = 1, wrong_call = 2, bad_inputs = 3 };

ExitCode run_command(const ConfigRequest& request, bool json, bool stats);
ExitCode merge_command(const std::vector<std::string>& folders,
                       const std::vector<Override>& overrides, bool json);
ExitCode check_command(const ConfigRequest& request);
ExitCode graph_command(const ConfigRequest& request, bool dot);
/// An empty `type` lists them all.
ExitCode stages_command(const std::string& type, bool markdown);
ExitCode schema_command();

}  // namespace headrace::cli
