#include "pipeline/run.hpp"

#include <chrono>

#include "pipeline/engine/engine.hpp"
#include "pipeline/inputs/listing.hpp"
#include "pipeline/results/output_folder.hpp"

namespace headrace {
namespace {

/// Lists the inputs, and makes sure that no output would replace one.
std::shared_ptr<const Inputs> find_inputs(const Config& config, const RunControl& control,
                                          std::optional<OutputFolder>& out, bool& limited) {
  Listing listing = list_inputs(config.inputs, control.stop);
  if (control.on_note) {
    for (const std::string& note : listing.notes) control.on_note(note);
  }
  if (config.run.out) {
    if (const std::optional<FileId> id = file_id(config.file)) listing.files_read.insert(*id);
    out.emplace(config, listing.files_read);
  }
  limited = listing.limited;
  listing.inputs.shrink_to_fit();
  return std::make_shared<const Inputs>(std::move(listing.inputs));
}

}  // namespace

Result run(const Config& config, Registry& registry, const RunControl& control) {
  const auto start = std::chrono::steady_clock::now();
  std::optional<OutputFolder> out;
  bool limited = false;
  Result result{.inputs = find_inputs(config, control, out, limited)};

  Value::Map figures = run_engine(config, registry, control, result);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  figures.insert(figures.begin(), {"seconds", seconds.count()});
  figures.insert(figures.end(),
                 {{"limited", limited}, {"version", version()}, {"config", config.resolved}});
  result.run = std::move(figures);

  if (out) out->publish(result);
  return result;
}

const char* version() { return HEADRACE_VERSION; }

}  // namespace headrace
