#include "pipeline/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <filesystem>

#include "pipeline/engine/engine.hpp"
#include "pipeline/error.hpp"
#include "pipeline/inputs/listing.hpp"
#include "pipeline/results/output_folder.hpp"
#include "pipeline/timing/trace.hpp"

namespace headrace {
namespace {

Value as_value(const PassedOver& counts) {
  return Value::Map{{"hidden", counts.hidden},         {"filtered", counts.filtered},
                    {"other_type", counts.other_type}, {"repeated", counts.repeated},
                    {"special", counts.special},       {"output_folder", counts.output_folder}};
}

/// The config, and the files that its stages' options name or that are in folders which they name.
std::vector<std::string> other_files_read(const Config& config) {
  std::vector<std::string> paths{config.file};
  for (const StageConfig& stage : config.stages) {
    for (const Option& option : stage.type->declaration.options) {
      const Value& value = stage.options[option.name];
      const bool is_path = option.type == OptionType::path ||
                           option.type == OptionType::path_or_number ||
                           option.type == OptionType::path_or_texts;
      if (!is_path || !value.is<std::string>() ||
          std::ranges::count(option.choices, value.as<std::string>()) > 0)
        continue;
      paths.push_back(value.as<std::string>());
      std::error_code is_no_folder;
      for (const auto& entry : std::filesystem::directory_iterator(paths.back(), is_no_folder))
        paths.push_back(entry.path());
    }
  }
  return paths;
}

Listing inputs_of(const Config& config, const std::atomic<bool>* stop) {
  Listing listing;
  if (config.source->generate != nullptr) {
    listing.inputs.push_back(config.source->generate(config.source_options));
  } else {
    listing = list_inputs(config.inputs, stop);
  }
  repeat_inputs(listing.inputs, config.inputs.repeat);
  return listing;
}

bool have_all_failed(const Result& result) {
  return result.problems.size() == result.inputs.size() &&
         std::ranges::none_of(result.problems,
                              [](const auto& entry) { return entry.second.gave_data; });
}

std::string note_on_unselected(const Result& result) {
  std::size_t count = 0;
  for (InputId input = 0; result.frames && input < result.inputs.size(); ++input) {
    if (!result.frames->contains(input) && !result.problems.contains(input)) ++count;
  }
  return count == 0 ? ""
                    : fmt::format(
                          "{} of {} inputs gave no frame, since the source's options select none "
                          "of theirs",
                          count, result.inputs.size());
}

}  // namespace

Result run(const Config& config, Registry& registry, const RunControl& control) {
  const double start = now();
  Listing listing = inputs_of(config, control.stop);
  const auto say = [&control](const std::string& note) {
    if (control.on_note && !note.empty()) control.on_note(note);
  };
  say(listing.passed_over.described());

  Result result{.inputs = std::move(listing.inputs)};
  if (std::error_code missing;
      config.run.temp != config.run.out &&
      !std::filesystem::is_directory(config.run.temp.value_or(""), missing)) {
    throw UsageError(fmt::format("{} is not a folder; make it, or give another --temp",
                                 config.run.temp.value_or("")));
  }
  std::optional<OutputFolder> out;
  if (config.run.out) {
    for (const std::string& path : other_files_read(config)) {
      if (const std::optional<FileId> id = file_id(path)) listing.files_read.insert(*id);
    }
    out.emplace(config, result.inputs, listing.files_read,
                /*resuming=*/control.resume_from != nullptr);
  }

  std::optional<Trace> trace;
  if (config.run.trace) {
    const std::optional<FileId> id = file_id(*config.run.trace);
    if ((id && listing.files_read.contains(*id)) || (out && out->may_publish(*config.run.trace)))
      throw UsageError(*config.run.trace +
                       " is an input or an output of the run; give another --trace");
    trace.emplace(*config.run.trace, config);
  }

  auto [figures, own_notes, generating] = run_engine(
      config, registry, control, {out ? &*out : nullptr, trace ? &*trace : nullptr}, start, result);
  say(note_on_unselected(result));
  if (trace && trace->is_full())
    own_notes.push_back(
        fmt::format("the trace has only the first {} steps of the run", Trace::most_spans));
  std::ranges::for_each(own_notes, say);
  Value::List notes(own_notes.begin(), own_notes.end());
  for (const StageResult& stage : result.stages) {
    for (const std::string& note : stage.report.notes)
      say(notes.emplace_back(fmt::format("stage \"{}\" {}", stage.name, note)).as<std::string>());
  }
  figures.insert(figures.begin(), {"seconds", now() - start - generating});
  if (config.source->generate != nullptr) figures.emplace_back("generating_seconds", generating);
  figures.insert(figures.end(), {{"limited", listing.limited},
                                 {"passed_over", as_value(listing.passed_over)},
                                 {"notes", notes},
                                 {"version", version()},
                                 {"config", config.resolved}});
  result.run = std::move(figures);

  if (trace) trace->write();
  result.is_written = out && !(out->has_earlier_outputs() && have_all_failed(result));
  if (out && !result.is_written)
    say("no input could be read, so the earlier outputs stay as they are");
  if (const std::size_t removed = out && result.is_written ? out->publish(result) : 0) {
    say(
        fmt::format("removed {} of the earlier run's files, which this one does not make; another "
                    "--out would have kept them",
                    removed));
  }
  return result;
}

const char* version() { return HEADRACE_VERSION; }

}  // namespace headrace
