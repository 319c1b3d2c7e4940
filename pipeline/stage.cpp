#include "headrace/stage.hpp"

#include <fmt/core.h>

#include <cmath>

#include "headrace/error.hpp"

namespace headrace {

void StageSetup::require_memory(std::uint64_t bytes, std::string_view or_else) const {
  if (bytes <= memory) return;
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  const double factor =
      static_cast<double>(budget) / static_cast<double>(std::max<std::uint64_t>(1, memory));
  throw UsageError(
      fmt::format("it needs {:.0f} MiB, which is more than its share of the budget; raise --memory "
                  "to {:.0f}MiB, or {}",
                  std::ceil(mebibytes), std::ceil(mebibytes * factor) + 1, or_else));
}

}  // namespace headrace
