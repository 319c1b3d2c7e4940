#include "pipeline/engine/gpu_lane.hpp"

#include <utility>

#include "pipeline/adding_rows.hpp"

namespace headrace {

GpuLane::GpuLane(Device& device, Registry& registry, StageTree& stages, const Buffers& buffers,
                 bool times_all)
    : device_(&device),
      buffers_(buffers),
      timer_(times_all),
      pinned_pool_(std::bind_front(&Device::allocate_pinned, &device), buffers.pool_limit),
      device_pool_(std::bind_front(&Device::allocate, &device),
                   buffers.pool_limit + std::min(stages.memory_of_pieces(), buffers.stage_share)),
      stages_(&stages),
      forms_(stages.size()),
      copied_back_(stages.size()) {
  const std::size_t bytes =
      block_bytes(buffers) + ((buffers.jobs + 1) * GpuSlot::scratch_for(buffers));
  pinned_ring_ = device.allocate_pinned(bytes);
  device_ring_ = device.allocate(bytes);
  Carver pinned({pinned_ring_.get(), bytes}, pinned_pool_);
  Carver on_device({device_ring_.get(), bytes}, device_pool_);
  jobs_ = carve_jobs(buffers, pinned, /*may_borrow=*/false);
  const auto for_states =
      std::make_shared<BlockPool>(std::bind_front(&Device::allocate, &device), UINT64_MAX);
  for (Job& job : jobs_) {
    job.gpu_lane = this;
    job.gpu = &slots_.emplace_back(device, buffers, on_device, pinned, for_states);
  }
  const Buffers none{.output_bytes = std::vector<std::size_t>(stages.size()),
                     .stage_share = buffers.stage_share};
  slots_.emplace_back(device, none, on_device, pinned, for_states);
  place_stages(registry);
}

void GpuLane::place_stages(Registry& registry) {
  for (const Step& step : stages_->steps()) {
    const StageConfig& config = stages_->config(step.stage);
    if (config.input && !forms_[*config.input]) continue;
    if (const CudaStageType* const type = registry.cuda_stage(config.type->declaration.type)) {
      stages_->as_stage(step.stage, [&] {
        forms_[step.stage] = type->make(stages_->stage(step.stage), slots_.back());
      });
    }
  }
  with_each_form([](std::size_t /*stage*/, GpuSlot& /*slot*/) {});  // Let their set-up finish.

  // What has been counted on the device cannot be dropped when a pause drops its chunk.
  const auto collects = [&](std::size_t stage) {
    return forms_[stage] && forms_[stage]->collects();
  };
  for (const Step& step : stages_->steps(collects)) {
    (forms_[step.stage] ? device_steps_ : host_steps_).push_back(step);
    const std::optional<std::size_t> input = stages_->config(step.stage).input;
    if (!forms_[step.stage] && input && forms_[*input]) copied_back_[*input] = true;
    host_reads_source_ |= !forms_[step.stage] && !input;
  }
}

void GpuLane::launch(Job& job) {
  GpuSlot& slot = *job.gpu;
  device_->activate();
  timer_.start(slot.stamps(), slot.queue());
  if (job.phase == Phase::any_order) {
    const Stopwatch watch(job.times, Part::upload, "upload");
    if (!device_steps_.empty()) {
      slot.upload(job.input);
    }
    if (host_reads_source_) slot.download_frames(job.input);
  }
  for (const Step& step : device_steps_) {
    const StageConfig& config = stages_->config(step.stage);
    if (!stages_->has_work(job, step, slot.chunk(config.input))) continue;
    const Stopwatch watch(job.times, part_of(step.stage), config.name.c_str());
    slot.set_caller(step.stage, /*may_block=*/false);
    slot.stamps().around(part_of(step.stage), 0,
                         [&] { stages_->as_stage(step.stage, [&] { launch_step(job, step); }); });
  }
  slot.queue().mark();
}

void GpuLane::launch_step(Job& job, const Step& step) {
  GpuSlot& slot = *job.gpu;
  const std::size_t stage = step.stage;
  const Chunk chunk = slot.chunk(stages_->config(stage).input);
  if (step.phase == job.phase && !chunk.empty()) {
    const AddingRows forbidden(false);
    forms_[stage]->update(stages_->state_for(job, stage), chunk, slot.output(stage), slot);
    if (copied_back_[stage]) slot.download(stage, job.outputs[stage]);
  }
  AnyState* const ended = stages_->state_of_ended_piece(job, stage);
  if (ended != nullptr && job.phase == Phase::in_turn) forms_[stage]->close(*ended, slot);
  if (ended != nullptr && job.phase == Phase::merging)
    forms_[stage]->merge(*stages_->totals()[stage], *ended, slot);
}

void GpuLane::finish(Job& job) {
  job.times.idle_since = now();
  timer_.finish(job.gpu->stamps(), static_cast<std::uint16_t>(&job - jobs_.data()), job.times);
  job.gpu->deliver(*stages_, job.times);
  if (stages_->is_last_phase(job.phase)) job.gpu->clear();
  stages_->run_on_host(job, host_steps_);
}

void GpuLane::collect(const std::vector<States*>& of_pieces) {
  with_each_form([&](std::size_t stage, GpuSlot& slot) {
    forms_[stage]->collect(*stages_->totals()[stage], slot);
    if (stages_->config(stage).order() != Order::piece) return;
    for (const States* const states : of_pieces) {
      if (!states->empty() && (*states)[stage]) forms_[stage]->collect(*(*states)[stage], slot);
    }
  });
}

void GpuLane::give_back(Order order, States& states) {
  with_each_form([&](std::size_t stage, GpuSlot& slot) {
    if (stages_->config(stage).order() == order && states[stage])
      forms_[stage]->collect(*states[stage], slot);
  });
}

void GpuLane::with_each_form(const std::function<void(std::size_t, GpuSlot&)>& action) {
  const std::scoped_lock lock(spare_slot_);
  GpuSlot& slot = slots_.back();
  device_->activate();
  for (std::size_t stage = 0; stage < forms_.size(); ++stage) {
    slot.set_caller(stage, /*may_block=*/true);
    if (forms_[stage]) stages_->as_stage(stage, [&] { action(stage, slot); });
  }
  slot.queue().mark();
  slot.queue().wait();
  Times not_kept;
  slot.deliver(*stages_, not_kept);
}

}  // namespace headrace
