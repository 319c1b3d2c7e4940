// Notes for someone who runs a shipped config, and has not read it.
#pragma once

#include "pipeline/run.hpp"

namespace headrace {

/// Its own paths lead to samples, which are not what someone with inputs means.
void hint_at_samples(const Config& config, const RunControl& control);

/// If the inputs look like those of another source.
void hint_at_the_source(const Config& config, const Inputs& inputs, const RunControl& control);

}  // namespace headrace
