#include "pipeline/engine/machine.hpp"

#include <oneapi/tbb/info.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace headrace {
namespace {

namespace fs = std::filesystem;

struct Cgroup {
  fs::path folder;
  bool is_version_2;
};

/// This process's cgroup for `controller`, and its ancestors. A line of /proc/self/cgroup reads
/// "ID:CONTROLLER,CONTROLLER:/PATH"; that of version 2 comes last, and names no controller.
std::vector<Cgroup> cgroups(const fs::path& root, const std::string& controller) {
  std::ifstream list(root / "proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(std::getline(std::getline(list, id, ':'), controllers, ':'), path);) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    std::vector<Cgroup> found{{root / "sys/fs/cgroup" / (unified ? "" : controller), unified}};
    for (const fs::path& part : fs::path(path).relative_path()) {
      found.push_back({found.back().folder / part, unified});
    }
    return found;
  }
  return {};
}

/// The number at `index` in a file, or 0 where there is none, as with "max".
std::int64_t number_in(const fs::path& path, int index = 0) {
  std::ifstream file(path);
  std::int64_t number = 0;
  for (int i = 0; i <= index; ++i) file >> number;
  return file ? number : 0;
}

}  // namespace

std::size_t usable_cores(const fs::path& root) {
  std::int64_t cores = tbb::info::default_concurrency();
  for (const auto& [folder, is_version_2] : cgroups(root, "cpu")) {
    const std::int64_t quota = number_in(folder / (is_version_2 ? "cpu.max" : "cpu.cfs_quota_us"));
    if (quota <= 0) continue;
    const std::int64_t period =
        is_version_2 ? number_in(folder / "cpu.max", 1) : number_in(folder / "cpu.cfs_period_us");
    if (period > 0) cores = std::min(cores, (quota + period - 1) / period);
  }
  return cores;
}

std::uint64_t usable_memory(const fs::path& root) {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const auto& [folder, is_version_2] : cgroups(root, "memory")) {
    const std::int64_t limit =
        number_in(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
    if (limit > 0) bytes = std::min(bytes, limit);
  }
  return bytes;
}

// getrusage() would give the peak of the program that started this one, if that is higher.
std::uint64_t peak_memory() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return std::stoull(line.substr(line.find(':') + 1)) << 10;
  }
  return 0;
}

std::uint64_t bytes_from_storage() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_inblock * 512;  // NOLINT(*-union-access)
}

}  // namespace headrace
