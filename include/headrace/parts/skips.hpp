#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/parts/archive.hpp"
#include "headrace/parts/frame.hpp"

namespace headrace {

/// The bad records of a stretch of the inputs. Line numbers count from its start until it is merged
/// into what came before.
class Skips {
 public:
  struct OfInput {
    struct Example {
      std::uint64_t line = 0;
      /// Follows "line 3".
      std::string why;

      void save(StateWriter& out) const { out(line, why); }
      void load(StateReader& in) { in(line, why); }
    };

    InputId input = 0;
    std::uint64_t lines = 0;
    std::uint64_t skipped = 0;
    std::vector<Example> first = {};

    [[nodiscard]] std::string described() const;
    void save(StateWriter& out) const { out(input, lines, skipped, first); }
    void load(StateReader& in) { in(input, lines, skipped, first); }
  };

  // A parser calls these in the order of its lines.
  void add_lines(InputId input, std::uint64_t lines);
  /// The last line that was added.
  void skip(const std::string& why);
  /// The same, if the record is sound but lacks what the config asks for. `advice` ends the run if
  /// it starts with nothing but such records.
  void skip_misfit(const std::string& why, const std::string& advice);
  [[nodiscard]] bool has_advice() const { return has_kept_any_ || misfits_ > 0; }
  void keep() { has_kept_any_ = true; }

  void merge(const Skips& later);
  void save(StateWriter& out) const;
  void load(StateReader& in);

  /// In input order. Some may have skipped nothing.
  [[nodiscard]] const std::vector<OfInput>& inputs() const { return inputs_; }
  /// For all from the start of the run to the end of `next`. Throws UsageError if the first records
  /// are all misfits.
  void require_a_fit(const Skips& next, bool is_end_of_run) const;

 private:
  std::vector<OfInput> inputs_;
  bool has_kept_any_ = false;
  /// Before the first record that was kept.
  std::uint64_t misfits_ = 0;
  std::string advice_;
};

}  // namespace headrace
