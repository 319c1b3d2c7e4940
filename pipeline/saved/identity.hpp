// What makes two runs runs of the same job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/parts/archive.hpp"
#include "headrace/parts/input.hpp"
#include "pipeline/config/loading.hpp"

namespace headrace {

std::uint64_t random_seed();

struct Identity {
  std::optional<Shard> shard;
  StoredConfig config;
  /// The options that decide the results, by their keys in full. Those at their defaults are left
  /// out, so that a later version may add some.
  Value settings;
  /// See OutputFolder::mark_of_names.
  std::uint64_t names = 0;
  /// For the stages.
  std::uint64_t seed = random_seed();

  /// Reads the files that the options name.
  static Identity of(const Config& config);

  void save(StateWriter& out) const;
  void load(StateReader& in);
};

/// The two runs that are compared, as a message calls them: "then" and "now", say.
struct Sides {
  std::string first;
  std::string second;
};

/// A phrase for each setting that differs.
std::vector<std::string> differences(const Identity& first, const Identity& second,
                                     const Sides& sides);

/// For two runs of the same inputs: a phrase if their outputs would have other names, or none.
std::vector<std::string> differences_in_names(const Identity& first, const Identity& second,
                                              const Sides& sides);

void save_inputs(const Inputs& inputs, StateWriter& out);
Inputs load_inputs(StateReader& in);
/// In place of that: a phrase for each of the first few saved inputs that differ from the `second`.
std::vector<std::string> differences(StateReader& in, const Inputs& second, const Sides& sides);

}  // namespace headrace
