#include "kernels/bytes/histogram.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace headrace::kernels {
namespace {

/// Neighbouring bytes go to different tables, so that a run of one value does not wait on itself.
constexpr std::size_t tables = 8;
/// Keeps the same bin of two tables from lying a multiple of 4 KiB apart, which stalls loads.
constexpr std::size_t padding = 8;
/// Below this, clearing and summing the tables costs more than they save.
constexpr std::size_t fewest_bytes = 1024;
/// What 32-bit counters can take.
constexpr std::size_t most_bytes = std::size_t{1} << 32;

void count_with_tables(Bytes data, std::span<std::uint64_t, byte_values> counts) {
  std::array<std::array<std::uint32_t, byte_values + padding>, tables> partial{};
  for (std::size_t i = 0; i < data.size(); i += tables) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &data[i], sizeof eight);
#pragma GCC unroll 8
    for (std::size_t table = 0; table < tables; ++table) {
      ++partial[table][(eight >> (8 * table)) & 0xFF];
    }
  }
  for (const auto& table : partial) {
    for (std::size_t value = 0; value < byte_values; ++value) counts[value] += table[value];
  }
}

}  // namespace

void count_bytes(Bytes data, std::span<std::uint64_t, byte_values> counts) {
  while (data.size() >= fewest_bytes) {
    const std::size_t size = std::min(data.size() / tables * tables, most_bytes);
    count_with_tables(data.first(size), counts);
    data = data.subspan(size);
  }
  for (const std::uint8_t value : data) ++counts[value];
}

}  // namespace headrace::kernels
