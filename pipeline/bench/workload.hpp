#pragma once

#include <string>

#include "headrace/parts/input.hpp"
#include "pipeline/bench/site.hpp"
#include "pipeline/config/config.hpp"

namespace headrace::benchmarking {

/// What a benchmark runs on. That is the INPUTs if there are any. Otherwise it is random data in
/// place of a shipped config's samples, or else the config's own inputs again and again.
class Workload {
 public:
  Workload(Request request, Registry& registry, const std::atomic<bool>* stop);

  /// Unless the user has said how much data, takes enough for a steady state.
  void calibrate(const Site& site);
  /// What calibrate() chose: a size or a number of repeats. 0 if there was nothing to choose.
  [[nodiscard]] std::uint64_t amount() const { return scale_key_.empty() ? 0 : amount_; }
  void set_amount(std::uint64_t amount) { amount_ = amount; }

  [[nodiscard]] Request request() const { return with_amount(amount_); }
  /// With the least data, for the untimed comparison.
  [[nodiscard]] Request small_request() const { return with_amount(least_amount_); }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] bool writes() const { return config_.run.out.has_value(); }
  /// Each once. Empty for random data.
  [[nodiscard]] const Inputs& files() const { return files_; }
  /// Of all that a run reads, after these changes.
  [[nodiscard]] std::uint64_t stored_bytes(const std::vector<Override>& changes = {}) const;
  /// Whether it goes through small files again and again.
  [[nodiscard]] bool replays_little() const;
  [[nodiscard]] std::string described() const;

 private:
  [[nodiscard]] Request with_amount(std::uint64_t amount) const;
  bool try_with(std::vector<Override> changes);
  bool use_random_data();
  void leave_out_writers();

  Registry* registry_;
  const std::atomic<bool>* stop_;
  Request request_;
  Config config_;
  Inputs files_;
  bool has_left_out_writers_ = false;
  /// Empty if the amount is the user's.
  std::string scale_key_;
  std::uint64_t amount_ = 1;
  std::uint64_t least_amount_ = 1;
  std::uint64_t most_amount_ = 1;
};

/// Whether one of its overrides is of that key.
bool has_set(const Request& request, std::string_view key);

/// A change of bench's own to a config.
inline Override setting(const std::string& key, const std::string& value) {
  return {.key = key, .value = value, .origin = "--set " + key + '=' + value, .may_be_yaml = true};
}

inline Request with(Request request, const std::vector<Override>& changes) {
  request.overrides.insert(request.overrides.end(), changes.begin(), changes.end());
  return request;
}

}  // namespace headrace::benchmarking
