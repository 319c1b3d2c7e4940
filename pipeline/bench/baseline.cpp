#include "pipeline/bench/baseline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>

#include "headrace/error.hpp"
#include "headrace/io/machine.hpp"
#include "pipeline/bench/host.hpp"
#include "pipeline/results/escape.hpp"

namespace headrace::benchmarking {
namespace {

/// Consecutive runs vary less than runs on different days do. So a slowdown within these margins
/// counts as noise, however small the measured spread is.
constexpr double noise_share = 0.1;
constexpr double noise_seconds = 0.005;
constexpr std::size_t least_runs = 3;

}  // namespace

Baseline::Baseline(std::string path) : path_(std::move(path)) {
  if (std::filesystem::is_directory(path_)) path_ += "/bench.json";
  std::ifstream file(path_);
  if (!file)
    throw UsageError(fmt::format("cannot read the baseline {}: {}", path_,
                                 std::generic_category().message(errno)));
  try {
    const nlohmann::json json = nlohmann::json::parse(file);
    if (json.at("format") != findings_format) throw UsageError(path_ + " is from a later Headrace");
    config_ = from_text(json.at("config").get<std::string>());
    changes_ = from_text(json.at("changes").get<std::string>());
    data_ = json.at("data");
    stored_bytes_ = json.at("stored_bytes");
    amount_ = json.at("amount");
    is_cold_ = json.at("cold");
    const Value processor = Value(describe_host())["processor"];
    is_of_this_machine_ = json.at("cores") == usable_cores() &&
                          (!json.contains("processor") || !processor.is<std::string>() ||
                           json.at("processor") == processor.as<std::string>());
    was_busy_ = json.value("other_load", 0.0) >= Findings::busy_cores;
    for (const nlohmann::json& row : json.at("rows"))
      rows_[{row.at("device"), from_text(row.at("settings").get<std::string>())}] = {
          row.at("seconds"),
          row.at(row.contains("high") && !row["high"].is_null() ? "high" : "slowest")};
  } catch (const nlohmann::json::exception&) {
    throw UsageError(path_ + " is no baseline; make one with `headrace bench --json` or `--out`");
  }
}

bool Baseline::has(const Row& row) const { return rows_.contains({row.device, row.settings}); }

void Baseline::require_like(const Findings& findings) const {
  if (config_ != findings.config || stored_bytes_ != findings.stored_bytes ||
      is_cold_ != findings.is_cold) {
    throw UsageError(fmt::format(
        "the baseline {} is of {} on {} ({} bytes){}; run the same, or make a new one", path_,
        config_, data_, stored_bytes_,
        is_cold_ == findings.is_cold ? "" : (is_cold_ ? " with --cold" : " without --cold")));
  }
  if (std::ranges::none_of(findings.rows, std::bind_front(&Baseline::has, this)))
    throw UsageError(fmt::format(
        "the baseline {} has none of these rows; give the same --sweep and --device", path_));
}

void Baseline::judge(Findings& findings) const {
  const std::size_t judged =
      std::ranges::count_if(findings.rows, std::bind_front(&Baseline::has, this));
  if (judged < rows_.size())
    findings.notes.push_back(
        fmt::format("{} of the baseline's rows were not run", rows_.size() - judged));
  if (changes_ != findings.changes)
    findings.notes.push_back(
        fmt::format("the baseline had other settings: {}", changes_.empty() ? "none" : changes_));
  if (!is_of_this_machine_)
    findings.notes.emplace_back("the baseline is from another processor or number of cores");
  if (was_busy_) findings.notes.emplace_back("the machine was busy when the baseline was made");
  if (findings.rows[0].trials.size() < least_runs)
    findings.notes.push_back(
        fmt::format("with under {} runs, noise can look like a slowdown", least_runs));
  for (const Row& row : findings.rows) {
    const std::string name = row.device + (row.settings.empty() ? "" : " with " + row.settings);
    const auto found = rows_.find({row.device, row.settings});
    if (found == rows_.end()) {
      findings.notes.push_back("the baseline has no row for " + name);
      continue;
    }
    const auto [before, high] = found->second;
    const double seconds = row.median().seconds;
    if (row.interval().low > high && seconds > (before * (1 + noise_share)) + noise_seconds) {
      findings.slowdowns.push_back(
          fmt::format("{} takes {:.3f} s, which is {:.2f} times the baseline's {:.3f} s", name,
                      seconds, seconds / before, before));
    }
  }
  if (findings.slowdowns.empty()) findings.notes.emplace_back("no row is slower than the baseline");
}

}  // namespace headrace::benchmarking
