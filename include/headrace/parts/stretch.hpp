#pragma once

#include <cstdint>
#include <string>

#include "headrace/parts/input.hpp"

namespace headrace {

/// One of so many parts of a job, counted from 0.
struct Shard {
  static constexpr std::uint64_t most = 100'000;

  std::uint64_t index = 0;
  std::uint64_t count = 1;

  bool operator==(const Shard&) const = default;
  /// Such as "0/3".
  [[nodiscard]] std::string described() const;
};

/// The part of the inputs that a run reads. Their bytes, laid end to end, are cut into equal
/// stretches, one for each shard. That depends on nothing but the inputs' sizes, so every machine
/// cuts alike. An empty input counts for one byte.
class Stretch {
 public:
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
  };

  /// The inputs must outlive it.
  explicit Stretch(const Inputs& inputs, Shard shard = {});

  /// It has some of each input in [first, end).
  [[nodiscard]] InputId first() const { return first_; }
  [[nodiscard]] InputId end() const { return end_; }

  // These four are for those inputs.

  [[nodiscard]] Range bytes_of(InputId input) const;
  /// Its share of so many things that are spread over the input, such as rows or frames.
  [[nodiscard]] Range share_of(InputId input, std::uint64_t count) const;
  [[nodiscard]] bool has_all_of(InputId input) const;
  /// An input that cannot be split goes to the one stretch for which this holds.
  [[nodiscard]] bool has_middle_of(InputId input) const;

  /// Where it lies among the bytes of all the inputs.
  [[nodiscard]] Range bytes() const { return bytes_; }
  /// Without the inputs before that one, which a resumed run has counted.
  [[nodiscard]] Stretch from(std::uint64_t input) const;

 private:
  [[nodiscard]] std::uint64_t length_of(InputId input) const;

  const Inputs* inputs_;
  InputId first_ = 0;
  InputId end_ = 0;
  /// Within the first input, and within the last.
  Range offsets_{0, 0};
  Range bytes_{0, 0};
};

}  // namespace headrace
