#include "pipeline/run/fault_policy.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "headrace/io/changes.hpp"
#include "headrace/io/machine.hpp"

namespace headrace {

void FaultPolicy::check_skips(const Reduction& reduction, bool is_end_of_run) const {
  // Only the first shard knows how the job starts.
  if (config.run.shard.value_or(Shard{}).index == 0)
    reduction.input_totals().findings.skips.require_keys(reduction.next_skips(), is_end_of_run);
  if (!config.run.stop_on_error) return;
  Skips all = reduction.input_totals().findings.skips;
  all.merge(reduction.next_skips());
  for (const Skips::OfInput& skips : all.inputs()) {
    if (skips.skipped > 0)
      check({skips.input, fmt::format("line {} {}{}", skips.first.at(0).line, skips.first.at(0).why,
                                      where_lines_start(skips.input))});
  }
}

void FaultPolicy::check(const Fault& fault) const {
  // A decoder that cannot allocate says that its input is damaged, so a fault then proves
  // nothing.
  const std::uint64_t enough = plan.costs.address_space_to_decode;
  if (address_space_left().value_or(enough) < enough ||
      (budget.is_cut_by_a_ulimit() && fault.lacks_memory)) {
    throw std::runtime_error(
        fmt::format("{}: {} (stopped, since a `ulimit` leaves so little memory that the input may "
                    "be sound)",
                    inputs.at(fault.input).path, fault.message));
  }
  if (budget.total() < earlier_budget && fault.lacks_memory) {
    throw std::runtime_error(fmt::format("{}: {} (stopped, since the run began with more memory)",
                                         inputs.at(fault.input).path, fault.message));
  }
  if (known_problems != nullptr) {
    const auto problem = known_problems->find(fault.input);
    if (problem == known_problems->end() || !problem->second.has_fault ||
        !change_of(inputs.at(fault.input)).empty())
      throw std::runtime_error(
          fmt::format("{}: {} (stopped, since an earlier pass has decided on its records; a "
                      "resume needs it as it was, and --overwrite starts again)",
                      inputs.at(fault.input).path, fault.message));
  }
  if (!config.run.stop_on_error) return;
  throw std::runtime_error(fmt::format("{}: {} (stopped, since on_error is \"stop\")",
                                       inputs.at(fault.input).path, fault.message));
}

const char* FaultPolicy::where_lines_start(InputId input) const {
  return range.bytes_of(input).begin > 0
             ? " (counting lines from where this shard starts to read it)"
             : "";
}

}  // namespace headrace
