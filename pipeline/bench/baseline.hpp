#pragma once

#include <map>
#include <string>

#include "pipeline/bench/findings.hpp"

namespace headrace::benchmarking {

/// An earlier benchmark's JSON.
class Baseline {
 public:
  /// Throws UsageError if the file is none.
  explicit Baseline(std::string path);

  /// See Workload. This benchmark takes the same.
  [[nodiscard]] std::uint64_t amount() const { return amount_; }
  /// Throws UsageError unless it is of the same job, and has one of the rows. They need no trials.
  void require_like(const Findings& findings) const;
  /// Adds to its slowdowns, and notes the rows that the baseline lacks.
  void judge(Findings& findings) const;

 private:
  struct Earlier {
    double seconds;
    double slowest;
  };

  [[nodiscard]] bool has(const Row& row) const;

  std::string path_;
  std::string config_;
  std::string changes_;
  std::string data_;
  std::uint64_t stored_bytes_ = 0;
  std::uint64_t amount_ = 0;
  bool is_cold_ = false;
  /// By device and settings.
  std::map<std::pair<std::string, std::string>, Earlier> rows_;
};

}  // namespace headrace::benchmarking
