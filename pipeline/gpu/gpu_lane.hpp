#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "pipeline/engine/edges.hpp"
#include "pipeline/engine/lane.hpp"
#include "pipeline/engine/state_store.hpp"
#include "pipeline/gpu/gpu_slot.hpp"

namespace headrace {

/// One GPU, with the ring of pinned jobs that feeds it. Every stage that has a CUDA form runs on
/// the device, and the others run on the host before, between or after its rounds.
class GpuLane final : public DeviceLane {
 public:
  /// The lane times every chunk on the device if `times_all` is set, and otherwise only a sample.
  GpuLane(Device& device, Registry& registry, StateStore& states, const Buffers& buffers,
          bool times_all);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const Buffers& buffers() const { return buffers_; }
  std::span<Job> jobs() { return jobs_; }
  /// How many chunks a stage's CUDA form has been given.
  [[nodiscard]] std::uint64_t updates_of(std::size_t stage) const { return updates_[stage]; }

  void launch(Job& job) override;
  void wait(Job& job) override { job.gpu->queue().wait(); }
  bool finish(Job& job) override;
  void give_back(Order order, States& states) override;

  /// Moves what the stages have kept on the device into the totals, and into the states of the
  /// pieces that are under way. The graph must be quiet.
  void collect(const std::vector<States*>& of_pieces);
  /// Takes the place of the last collect(), if the totals will only be reported.
  void finish_states();
  /// Whether some stage does more there than it does in collect().
  [[nodiscard]] bool has_a_finish() const;

 private:
  /// How much of what lies on the device the stages on the host need.
  enum class HostReads : std::uint8_t { nothing, lists, data };

  void place_stages(Registry& registry);
  void make_form(std::size_t stage, const CudaStageType& type);
  /// Returns a stage's input on the device. The first call for an edge starts the copy to the
  /// device.
  Chunk input_on_the_device(Job& job, std::size_t stage);
  void launch_step(Job& job, const Step& step);
  /// Runs `action` on every CUDA form with the spare slot, and waits for the device.
  void with_each_form(const std::function<void(std::size_t, GpuSlot&)>& action);

  Device* device_;
  Buffers buffers_;
  DeviceTimer timer_;
  Block pinned_ring_;
  Block device_ring_;
  BlockPool pinned_pool_;
  BlockPool device_pool_;
  StateStore* states_;
  const Stages* stages_;
  const Plan* plan_;
  Edges edges_;
  /// The CUDA form of each stage, or null for a stage that runs on the host.
  std::vector<std::unique_ptr<AnyCudaStage>> forms_;
  std::vector<std::atomic<std::uint64_t>> updates_;
  Steps steps_;
  /// What the host reads of each edge. Only the entries of edges that are origins are used.
  std::vector<HostReads> host_reads_;
  /// Whether a CUDA form makes each edge's records.
  std::vector<bool> is_made_on_device_;
  std::vector<Job> jobs_;
  std::mutex spare_slot_;
  /// A slot for each job, and a spare one. The slots come last, so that their streams are destroyed
  /// before the memory that they use.
  std::deque<GpuSlot> slots_;
};

}  // namespace headrace
