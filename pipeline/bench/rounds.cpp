#include "pipeline/bench/rounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "headrace/module/device.hpp"
#include "pipeline/bench/host.hpp"
#include "pipeline/bench/raw_read.hpp"

namespace headrace::benchmarking {
namespace {

constexpr double wanted_margin = 0.03;
/// Runs that follow one another within a few seconds are more alike than any others.
constexpr double least_seconds = 10;
/// The time limit allows at least so many rounds.
constexpr std::size_t least_rounds = 3;
constexpr std::size_t most_rounds = 1000;

void expect_data(const Trial& trial) {
  if (trial.bytes > 0) return;
  throw std::runtime_error(
      trial.had_bad_inputs
          ? "the inputs gave no data to time; `headrace run` says why"
          : "the inputs are empty, so there is nothing to time; name some that hold data");
}

class Rounds {
 public:
  Rounds(const Workload& workload, const BenchOptions& options, const Site& site,
         Findings& findings)
      : workload_(&workload), options_(&options), site_(&site), findings_(&findings) {}

  void warm_up() {
    std::vector<Row>& rows = findings_->rows;
    const bool may_lack_gpu =
        rows.size() > 1 && rows[0].device == "cpu" && rows[1].device == "cuda";
    for (std::size_t i = 0; i < size(); ++i) {
      try {
        static_cast<void>(time(i));
      } catch (const FailedTrial& failure) {
        const std::string_view why = failure.what();
        if (!may_lack_gpu || !why.starts_with(NoGpu::opening)) throw;
        findings_->notes.push_back("cuda is left out, since " +
                                   std::string(why.substr(0, why.rfind(';'))));
        std::erase_if(rows, [](const Row& each) { return each.device == "cuda"; });
        --i;
      }
    }
  }

  // Each round has its own order, so that no row always follows the same other row.
  void time_one() {
    std::vector<std::size_t> order(size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    for (const std::size_t index : order) row(index).trials.push_back(time(index));
  }

  [[nodiscard]] double widest_margin() const {
    double widest = 0;
    for (std::size_t i = 0; i < size(); ++i) widest = std::max(widest, row(i).interval().margin());
    return widest;
  }

  [[nodiscard]] bool are_enough(std::size_t rounds, double seconds) const {
    if (options_->runs > 0) return rounds == options_->runs;
    if (rounds == most_rounds || (rounds >= least_rounds && seconds >= options_->most_seconds))
      return true;
    return rounds >= Interval::least_runs && seconds >= least_seconds &&
           widest_margin() <= wanted_margin;
  }

 private:
  [[nodiscard]] std::size_t size() const {
    return findings_->rows.size() + findings_->against.size();
  }
  [[nodiscard]] Row& row(std::size_t index) const {
    const std::size_t own = findings_->rows.size();
    return index < own ? findings_->rows[index] : findings_->against[index - own];
  }

  [[nodiscard]] Trial time(std::size_t index) const {
    if (options_->is_cold) evict(workload_->files());
    if (index >= findings_->rows.size()) return run_other_program(row(index).settings, *site_);
    Trial trial =
        run_trial(with(workload_->request(), row(index).changes), workload_->writes(), *site_);
    expect_data(trial);
    return trial;
  }

  const Workload* workload_;
  const BenchOptions* options_;
  const Site* site_;
  Findings* findings_;
  std::mt19937 random_{1};  // NOLINT(*-random-generator-seed): any fixed order will do.
};

void add_warnings(std::size_t rounds, double margin, Findings& findings) {
  std::vector<std::string>& notes = findings.notes;
  if (findings.other_load >= Findings::busy_cores)
    notes.push_back(fmt::format(
        "the machine is busy: other work took {:.1f} of its cores, so do not quote these times",
        findings.other_load));
  if (rounds == 1) {
    notes.emplace_back("one run says nothing about how much the times vary");
  } else if (rounds < Interval::least_runs) {
    notes.push_back(fmt::format(
        "{} runs are too few for an interval of 99%; their whole range is only {:.0f}% sure",
        rounds, std::floor(100 - std::ldexp(200.0, -static_cast<int>(rounds)))));
  } else if (margin > wanted_margin) {
    notes.emplace_back(
        "the times vary too much to know every median to 3%; allow more runs or time");
  }
  if (!findings.rows[0].median().is_steady())
    notes.emplace_back("the runs are too short for a steady rate; give more data");
  if (findings.rows[0].median().had_bad_inputs)
    notes.emplace_back("some inputs could not be read whole; `headrace run` names them");
}

}  // namespace

void time_in_rounds(const Workload& workload, const BenchOptions& options, const Site& site,
                    const RunControl& control, Findings& findings) {
  Rounds rounds(workload, options, site, findings);
  rounds.warm_up();
  const OtherLoad others;
  const double start = now();
  std::size_t done = 0;
  for (double said_at = 0; !rounds.are_enough(done, now() - start); ++done) {
    if (options.notes_rounds && now() > said_at + 2) {
      said_at = now();
      control.say(fmt::format("round {}", done + 1));
    }
    rounds.time_one();
  }
  findings.other_load = others.cores();
  add_warnings(done, rounds.widest_margin(), findings);
}

}  // namespace headrace::benchmarking
