#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "pipeline/input.hpp"
#include "pipeline/inputs/paths.hpp"
#include "pipeline/inputs/query.hpp"

namespace headrace {

struct Listing {
  /// Each file once, whatever names it has.
  Inputs inputs;
  /// The inputs, and the lists that named them.
  FileIds files_read;
  /// Whether the limit left some out.
  bool limited = false;
  /// What was passed over.
  std::vector<std::string> notes;
};

/// Throws UsageError if a path does not exist or if there are no inputs, and Interrupted once
/// `stop`, which may be null, is set.
Listing list_inputs(const InputQuery& query, const std::atomic<bool>* stop);

}  // namespace headrace
