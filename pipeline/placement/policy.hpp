// What `device: auto` decides, from measured rates alone. It knows no clock, thread or device, so
// the tests run it in a simulation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace headrace {

/// Running totals. The difference of two describes a stretch of the run.
struct Effort {
  double seconds = 0;
  /// Of the inputs, as they are stored.
  double consumed = 0;
  /// Of the chunks in each kind of lane. A frame counts for its pixels.
  double cpu_bytes = 0;
  double gpu_bytes = 0;
  /// Workers' seconds in the CPU lane, on the stages that a GPU would take, and on all else.
  double movable = 0;
  double fixed = 0;
  /// Workers' seconds in the GPU lanes.
  double feeding = 0;
  /// Cores' seconds that the threads on which a GPU decodes have taken.
  double driving = 0;
  /// Seconds in which jobs were idle for want of a reader.
  double starved = 0;

  Effort operator-(const Effort& earlier) const;
  [[nodiscard]] double rate() const { return (cpu_bytes + gpu_bytes) / seconds; }
};

/// What a GPU could decode of the pieces that are open.
struct GpuDecoding {
  /// In bytes a second; 0 if it could decode none.
  double rate = 0;
  /// Whether enough are left over for the CPU.
  bool leaves_pieces = false;
};

/// How many times as fast as in `stretch`, which is the CPU's alone, the run should go with a GPU.
double expected_speed_up(const Effort& stretch, std::size_t threads, const GpuDecoding& decoding,
                         double sent_per_byte);

/// In seconds. The CPU goes on during the start, but nothing overlaps the end.
struct GpuCost {
  double start;
  double end;
};

/// Whether it is worth starting a GPU.
bool repays(double seconds_left, double speed_up, const GpuCost& cost);

/// How many cores should compute by themselves, beside those that feed the GPUs in `stretch`. One
/// such core does `core_rate` bytes a second.
std::size_t cores_to_compute(const Effort& stretch, std::size_t threads, double core_rate);

/// How many times as long the CPU would take for the rest of a piece as a GPU for all of it.
double gain_by_moving(double share_read, double cpu_rate, double gpu_rate);

/// More finish a piece sooner, and wait longer for one another's frames.
constexpr std::size_t threads_per_crew = 8;

/// How work is shared among the lanes.
struct Shares {
  /// No more of the CPU lane's jobs than this get new work at once.
  std::size_t cpu_jobs = SIZE_MAX;
  /// While the GPUs' sessions are all taken, so many more pieces are decoded for their lanes, each
  /// by a crew of threads. A crew keeps up with a session, so states that are merged in order need
  /// not wait for it, as they would for one core.
  std::size_t crews = 0;
  /// If false, they only finish the pieces that they are decoding, and the CPU lane has no bound.
  bool uses_gpus = true;
  /// A piece that the CPU has begun to decode moves to a GPU only for this much gain.
  double least_gain_by_moving = 1.2;
};

/// Applies those rules to a run, stretch by stretch.
class Placement {
 public:
  struct Terms {
    std::size_t threads;
    /// Unknown for pipes.
    std::optional<double> total_bytes;
    /// Whether a stage's states take turns, and so would travel back and forth between lanes.
    bool wants_one_lane = false;
    /// Whether the stages load CUDA's libraries too.
    bool loads_libraries = false;
    /// What goes to a GPU for each byte of a chunk.
    double sent_per_byte = 1;
  };

  enum class Status : std::uint8_t {
    on_cpu,
    /// Whoever runs the lanes starts a GPU, and then calls gpu_joined() or gpu_failed().
    starting,
    on_trial,
    with_gpu,
    gpu_was_slower,
    no_gpu,
  };

  explicit Placement(const Terms& terms) : terms_(terms) {}

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] const Shares& shares() const { return shares_; }
  /// Whether the work that is left would repay one more GPU.
  [[nodiscard]] bool wants_another_gpu() const { return wants_another_; }

  /// Until then, review() would do nothing.
  [[nodiscard]] double next_review() const { return next_review_; }
  void review(const Effort& so_far, const GpuDecoding& decoding);
  void gpu_joined();
  void gpu_failed();

 private:
  [[nodiscard]] double seconds_left(const Effort& so_far, const Effort& stretch) const;
  [[nodiscard]] GpuCost gpu_cost() const;
  void consider_a_gpu(const Effort& so_far, const Effort& stretch, const GpuDecoding& decoding);
  void share_out(const Effort& so_far, const Effort& stretch);

  Terms terms_;
  Status status_ = Status::on_cpu;
  Shares shares_;
  double next_review_ = 0;
  /// At the first chunk, and at the last review.
  std::optional<Effort> first_;
  Effort last_;
  bool is_warm_ = false;

  bool gpu_decodes_ = false;
  double cpu_rate_ = 0;
  double best_rate_ = 0;
  double seconds_on_trial_ = 0;
  bool wants_another_ = false;
};

}  // namespace headrace
