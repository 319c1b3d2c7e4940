#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "pipeline/engine/gpu_slot.hpp"
#include "pipeline/engine/stage_tree.hpp"
#include "pipeline/modules/registry.hpp"

namespace headrace {

/// One GPU, with the ring of pinned jobs that feeds it. A stage runs on the device if it has a
/// CUDA form and its input is there. The others run on the host once the device is done.
class GpuLane {
 public:
  GpuLane(Device& device, Registry& registry, StageTree& stages, const Buffers& buffers);

  std::span<Job> jobs() { return jobs_; }

  // A job passes through these three in each phase. Only wait() blocks.
  void launch(Job& job);
  static void wait(Job& job) { job.gpu->queue().wait(); }
  void finish(Job& job);

  /// Moves what the stages have kept on the device into the totals, and into the states of the
  /// pieces that are under way. The graph must be quiet.
  void collect(const std::vector<States*>& of_pieces);

 private:
  void place_stages(Registry& registry);
  void launch_step(Job& job, const Step& step);
  /// Runs `action` on every CUDA form, outside the flow graph, and waits for the device.
  void with_each_form(const std::function<void(std::size_t, GpuSlot&)>& action);

  Device* device_;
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
  std::deque<GpuSlot> slots_;  // Last, so that the streams end before what they use.
};

}  // namespace headrace
