// report.html: one file, with no script, that needs nothing else. It is made from what the stages
// declare, and its size does not grow with the inputs.
#pragma once

#include <filesystem>
#include <set>

#include "pipeline/config/config.hpp"
#include "pipeline/result.hpp"
#include "pipeline/results/text_sink.hpp"

namespace headrace {

/// What the run has written, as paths below a folder.
struct WrittenFiles {
  const std::filesystem::path& folder;
  const std::set<std::string>& names;
};

void write_page(const Config& config, const Result& result, const WrittenFiles& files,
                TextSink& out);

}  // namespace headrace
