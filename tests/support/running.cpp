#include "tests/support/running.hpp"

#include "pipeline/results/json.hpp"

namespace headrace {

void PrintTo(const Value& value, std::ostream* out) { *out << to_json(value); }

namespace test {

Value values_of(const Outcome& result, const std::string& stage) {
  for (const StageOutcome& each : result.stages) {
    if (each.name == stage) return each.report.values;
  }
  throw std::out_of_range("no result of stage " + stage);
}

std::vector<std::string> outcomes_of(const Outcome& result) {
  std::vector<std::string> outcomes(result.inputs.size(), "ok");
  for (const auto& [input, problem] : result.problems) {
    outcomes.at(input) = problem.status() + (": " + problem.error);
  }
  return outcomes;
}

std::vector<std::string> refusals_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.problems();
  }
  return {};
}

std::string memory_named_in(const std::string& message) {
  constexpr std::string_view advice = "--memory to ";
  const std::size_t at = message.find(advice);
  if (at == std::string::npos) throw std::runtime_error("no budget is named in: " + message);
  const std::string rest = message.substr(at + advice.size());
  return rest.substr(0, rest.find_first_of(",;"));
}

std::string why_no_gpu() {
  std::string why = lack_of_gpu();
  if (!why.empty() && is_gpu_required()) ADD_FAILURE() << "HEADRACE_REQUIRE_GPU=1, but " << why;
  return why;
}

}  // namespace test
}  // namespace headrace
