// What is stored of a finished run, so that `--resume` can repeat it and a merge can check it.
#pragma once

#include "pipeline/outcome.hpp"
#include "pipeline/results/unfinished_files.hpp"
#include "pipeline/saved/identity.hpp"

namespace headrace {

/// The identity, the inputs, the files, and then what load_result() reads.
void write_outcome(const Identity& identity, const FileSizes& files, const Outcome& result,
                   TextSink& file);

/// Fills in a result that has its inputs. Its tables have only the rows that are shown, and keep
/// them in `spill`.
void load_result(StateReader& in, const std::shared_ptr<SpillFile>& spill, Outcome& result);

/// The first that is not in the folder with its size, or "".
std::string first_changed(const FileSizes& files, const std::filesystem::path& folder);

}  // namespace headrace
