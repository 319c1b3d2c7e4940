#include "pipeline/api/hints.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace headrace {
namespace {

bool is_sample(const std::string& path, const Config& config) {
  std::error_code is_no_file;
  const auto in_full = [&](const std::filesystem::path& of) {
    return std::filesystem::canonical(of, is_no_file);
  };
  return in_full(path).native().starts_with(
      (in_full(config.file).parent_path().parent_path() / "samples/").native());
}

}  // namespace

void hint_at_samples(const Config& config, const RunControl& control) {
  if (!config.inputs.base.empty() && config.source->generate == nullptr)
    return control.say(
        "no INPUT was given, so this reads a sample; name files or folders, or - for a pipe");
  for (const StageConfig& stage : config.stages) {
    for (const auto& [key, value] : stage.options.as<Value::Map>()) {
      if (!value.is<std::string>() || !is_sample(value.as<std::string>(), config)) continue;
      control.say(fmt::format(
          R"(stage "{0}" uses a sample as its "{1}"; give your own with --set stages.{0}.{1}=PATH)",
          stage.name, key));
    }
  }
}

void hint_at_the_source(const Config& config, const Inputs& inputs, const RunControl& control) {
  if (config.source->declaration.type == "text" &&
      inputs[0].path.find(".jsonl") != std::string::npos)
    control.say("that counted the JSON itself; for the text in it, add --set source.type=jsonl");
}

}  // namespace headrace
