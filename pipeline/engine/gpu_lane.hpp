#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "pipeline/engine/gpu_slot.hpp"
#include "pipeline/engine/stage_tree.hpp"
#include "pipeline/modules/registry.hpp"
#include "pipeline/timing/device_timer.hpp"

namespace headrace {

/// One GPU, with the ring of pinned jobs that feeds it. A stage runs on the device if it has a
/// CUDA form and its input is there. The others run on the host once the device is done.
class GpuLane {
 public:
  /// Unless it `times_all` chunks on the device, it times a sample.
  GpuLane(Device& device, Registry& registry, StageTree& stages, const Buffers& buffers,
          bool times_all);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const Buffers& buffers() const { return buffers_; }

  std::span<Job> jobs() { return jobs_; }

  // A job passes through these three in each phase. Only wait() blocks.
  void launch(Job& job);
  static void wait(Job& job) { job.gpu->queue().wait(); }
  void finish(Job& job);

  /// Moves what the stages have kept on the device into the totals, and into the states of the
  /// pieces that are under way. The graph must be quiet.
  void collect(const std::vector<States*>& of_pieces);

  /// Moves those of `states` to the host whose stages have that order, and waits for that. Other
  /// jobs may go on meanwhile.
  void give_back(Order order, States& states);

 private:
  void place_stages(Registry& registry);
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
  StageTree* stages_;
  /// Null for a stage that runs on the host.
  std::vector<std::unique_ptr<AnyCudaStage>> forms_;
  std::vector<Step> device_steps_;
  std::vector<Step> host_steps_;
  /// Which transforms on the device feed a stage on the host.
  std::vector<bool> copied_back_;
  bool host_reads_source_ = false;
  std::vector<Job> jobs_;
  std::mutex spare_slot_;
  /// One for each job, and a spare one. They come last, so that the streams end before what they
  /// use.
  std::deque<GpuSlot> slots_;
};

}  // namespace headrace
