// The limit for any CPU stage: maps a file, and loads every byte of it on many threads.
//
//     headrace_bare_read FILE THREADS
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t chunk_bytes = std::size_t{2} << 20;

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
std::uint64_t fold(std::span<const std::uint64_t> words) {
  std::uint64_t all = 0;
  for (const std::uint64_t word : words) all ^= word;
  return all;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 3) return 2;
  const std::size_t size = std::filesystem::file_size(argv[1]);
  auto* const file =
      static_cast<char*>(mmap(nullptr, size, PROT_READ, MAP_SHARED, open(argv[1], O_RDONLY), 0));
  if (file == MAP_FAILED) return 1;

  std::atomic<std::size_t> next = 0;
  std::atomic<std::uint64_t> all = 0;
  const auto read_chunks = [&] {
    for (std::size_t start = 0; (start = next.fetch_add(chunk_bytes)) < size;) {
      const std::size_t length = std::min(chunk_bytes, size - start);
      madvise(file + start, length, MADV_POPULATE_READ);
      all ^= fold({reinterpret_cast<const std::uint64_t*>(file + start), (length + 7) / 8});
      madvise(file + start, length, MADV_DONTNEED);
    }
  };
  std::vector<std::jthread> threads(std::stoi(argv[2]));
  for (std::jthread& thread : threads) thread = std::jthread(read_chunks);
  threads.clear();
  return std::puts(std::to_string(all).c_str()) < 0 ? 1 : 0;
}
