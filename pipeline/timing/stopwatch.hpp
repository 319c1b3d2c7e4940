// What a job notes of its time as it goes round.
#pragma once

#include <cstdint>
#include <vector>

namespace headrace {

/// Seconds on the steady clock.
double now();
/// For which the calling thread has had a core.
double thread_seconds();

/// What time is spent on. The stages follow, in the config's order.
// NOLINTNEXTLINE(*-enum-size): there may be 256 stages.
enum class Part : std::uint16_t { reading, decoding, upload, reduction, first_stage };

constexpr std::size_t index_of(Part part) { return static_cast<std::size_t>(part); }
constexpr Part part_of(std::size_t stage) { return Part(index_of(Part::first_stage) + stage); }

struct Span {
  enum class Where : std::uint8_t { worker, engine_thread, gpu, queue };

  Part part = {};
  Where where = {};
  /// How many like it it stands for, since only some chunks are timed on a GPU.
  std::uint8_t weight = 1;
  /// Which thread, or which of the GPU's streams.
  std::uint16_t track = 0;
  std::uint16_t lane = 0;
  double begin = 0;
  double end = 0;

  [[nodiscard]] double seconds() const { return weight * (end - begin); }
};

struct Times {
  std::vector<Span> spans;
  /// The time from here to the next span counts as a wait for that span's part.
  double idle_since = 0;

  void add(Part part, Span::Where where, double begin, double end);
};

/// Adds a span for as long as it lives, which profilers see under `name`.
class Stopwatch {
 public:
  Stopwatch(Times& times, Part part, const char* name, Span::Where where = Span::Where::worker);
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

  /// For a read: all of it is decoding, but for what this thread spent under a ReadingTime.
  void count_as_decoding() { is_decoding_ = true; }

 private:
  Times* times_;
  Part part_;
  Span::Where where_;
  bool is_decoding_ = false;
  double begin_;
  double read_before_;
};

/// Marks the calls in which a source that decodes gets the input's own bytes.
class ReadingTime {
 public:
  ReadingTime() = default;
  ReadingTime(const ReadingTime&) = delete;
  ReadingTime& operator=(const ReadingTime&) = delete;
  ~ReadingTime();

 private:
  double begin_ = now();
};

}  // namespace headrace
