#pragma once

#include <functional>

#include "headrace/parts/any_stage.hpp"
#include "headrace/parts/spool.hpp"

namespace headrace {

/// A shard cannot commit its states, since it does not know what came before them. So that they do
/// not grow with its inputs, it moves them here from time to time, and starts new ones.
class Journal {
 public:
  Journal(SpillFile& spill, std::size_t most_in_memory)
      : spill_(&spill), entries_(spill, most_in_memory) {}

  /// Returns false if the state is not yet worth an entry.
  bool add_if_large(std::uint64_t stage, const AnyState& state);
  /// Gives each entry's stage and its saved state, in order, and forgets them. `beside` is the
  /// spill file of the run that added them.
  void replay(const SpillFile* beside,
              const std::function<void(std::uint64_t, StateReader&)>& take);

  void save(StateWriter& out) const { out(entries_); }
  void load(StateReader& in) { in(entries_); }

 private:
  SpillFile* spill_;
  Spool entries_;
};

}  // namespace headrace
