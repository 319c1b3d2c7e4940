#pragma once

#include <cstdint>
#include <filesystem>

namespace headrace {

// `root` is where /proc and /sys are found.

/// The cores that this process may run on, or fewer if its cgroup has a CPU quota.
std::size_t usable_cores(const std::filesystem::path& root = "/");

/// The machine's memory in bytes, or the lowest limit of this process's cgroup and those above it.
std::uint64_t usable_memory(const std::filesystem::path& root = "/");

/// The most memory that this process has had resident.
std::uint64_t peak_memory();

/// How much this process has had read from storage, and not from the page cache.
std::uint64_t bytes_from_storage();

}  // namespace headrace
