#include "pipeline/gpu/gpu_lane.hpp"

#include <algorithm>
#include <utility>

#include "pipeline/data/live_records.hpp"
#include "pipeline/engine/host_steps.hpp"
#include "pipeline/gpu/transfer.hpp"
#include "pipeline/plan/stage_costs.hpp"
#include "pipeline/state/adding_rows.hpp"

namespace headrace {

GpuLane::GpuLane(Device& device, Registry& registry, StateStore& states, const Buffers& buffers,
                 bool times_all)
    : device_(&device),
      buffers_(buffers),
      timer_(times_all),
      pinned_pool_(std::bind_front(&Device::allocate_pinned, &device), buffers.pool_limit),
      device_pool_(
          std::bind_front(&Device::allocate, &device),
          buffers.pool_limit + std::min(memory_of_pieces(states.stages()), buffers.stage_share)),
      states_(&states),
      stages_(&states.stages()),
      plan_(&stages_->plan()),
      edges_(*stages_),
      forms_(stages_->size()),
      updates_(stages_->size()),
      host_reads_(plan_->edges.size()),
      is_made_on_device_(plan_->edges.size()) {
  const std::size_t bytes =
      block_bytes(buffers) + ((buffers.jobs + 1) * GpuSlot::scratch_for(buffers));
  const std::size_t pinned_bytes = bytes - (buffers.pooled_room.empty() ? 0 : block_bytes(buffers));
  pinned_ring_ = device.allocate_pinned(pinned_bytes);
  device_ring_ = device.allocate(bytes);
  BumpAllocator pinned({pinned_ring_.get(), pinned_bytes}, pinned_pool_);
  BumpAllocator on_device({device_ring_.get(), bytes}, device_pool_);
  jobs_ = carve_jobs(buffers_, pinned, /*may_borrow=*/false);
  const auto for_states =
      std::make_shared<BlockPool>(std::bind_front(&Device::allocate, &device), UINT64_MAX);
  for (Job& job : jobs_) {
    job.gpu_lane = this;
    job.gpu = &slots_.emplace_back(device, buffers, on_device, pinned, for_states);
  }
  const Buffers none{.output_bytes = std::vector<std::size_t>(buffers.output_bytes.size()),
                     .stage_share = buffers.stage_share};
  slots_.emplace_back(device, none, on_device, pinned, for_states);
  place_stages(registry);
}

void GpuLane::place_stages(Registry& registry) {
  for (const std::size_t stage : plan_->config.order) {
    const StageConfig& config = stages_->config(stage);
    const Plan::Stage& planned = plan_->stages[stage];
    if (const CudaStageType* const type = config.has_cuda_form() && planned.level == 0
                                              ? registry.cuda_stage(*config.type)
                                              : nullptr)
      stages_->as_stage(stage, [&] { make_form(stage, *type); });
    if (forms_[stage] && config.type->is_transform) is_made_on_device_[planned.output] = true;
    const bool only_on_device =
        forms_[stage] && !config.type->declaration.needs_host_data && !config.columns.new_text;
    if (only_on_device && !config.type->gathers) continue;
    HostReads& reads = host_reads_[plan_->edges[planned.input].origin];
    reads =
        std::max(reads, planned.reads_data && !only_on_device ? HostReads::data : HostReads::lists);
  }
  // Wait until the CUDA forms have finished their set-up.
  with_each_form([](std::size_t /*stage*/, GpuSlot& /*slot*/) {});

  // A form that accumulates on the device must wait for its turn, because its counts cannot be
  // undone when a pause drops the chunk.
  steps_ = steps_with_a_device(
      *plan_, [this](std::size_t stage) { return forms_[stage] != nullptr; },
      [this](std::size_t stage) { return forms_[stage] && forms_[stage]->collects(); });
}

// A pause drops the chunks that wait for batches, and what a form has accumulated on the device for
// them could not be undone.
void GpuLane::make_form(std::size_t stage, const CudaStageType& type) {
  forms_[stage] = type.make((*stages_)[stage], slots_.back());
  if (plan_->last_level > 0 && forms_[stage]->collects()) forms_[stage].reset();
}

void GpuLane::launch(Job& job) {
  run_on_host(job, steps_, *states_);
  GpuSlot& slot = *job.gpu;
  device_->activate();
  timer_.start(slot.stamps(), slot.queue());
  if (job.phase != Phase::merging) {
    // The inputs of later steps are uploaded now too, so that a step need not wait for them in its
    // turn.
    const Stopwatch watch(job.times, Part::upload, "upload");
    for (const Step& step : steps_) {
      if (step.is_on_device && (job.phase == Phase::any_order || step.phase == job.phase) &&
          job.records[plan_->stages[step.stage].input].is_ready)
        input_on_the_device(job, step.stage);
    }
    if (job.phase == Phase::any_order && job.round == 0 && host_reads_[0] == HostReads::data)
      download_in_place(job.input, slot);
  }
  for (const Step& step : steps_) {
    if (!step.is_on_device || !step.acts_in(job.phase) || step.round != job.round) continue;
    const Stopwatch watch(job.times, part_of(step.stage), stages_->config(step.stage).name.c_str());
    slot.set_caller(step.stage, /*may_block=*/false);
    slot.stamps().around(part_of(step.stage), 0,
                         [&] { stages_->as_stage(step.stage, [&] { launch_step(job, step); }); });
  }
  slot.queue().mark();
}

Chunk GpuLane::input_on_the_device(Job& job, std::size_t stage) {
  GpuSlot& slot = *job.gpu;
  const EdgeId edge = plan_->stages[stage].input;
  const EdgeId origin = plan_->edges[edge].origin;
  if (!job.records[edge].is_ready) return {};
  ChunkBuilder& pinned = job.buffer_of(origin);
  const Chunk listed =
      edges_.whole(job, edge, slot.is_filled(origin) ? slot.buffer_of(origin) : pinned);
  const EdgeId copy = plan_->stages[stage].copy.value_or(edge);
  const bool is_copied = plan_->stages[stage].copy && !is_all_live(listed);
  if (is_copied && !slot.is_filled(copy) && !slot.is_filled(origin) && is_sent_by_record(listed))
    upload(listed, pinned, slot.fill(copy), slot);
  if (is_copied && slot.is_filled(copy)) return edges_.copied(job, edge, slot.buffer_of(copy));

  if (!slot.is_filled(origin)) upload(pinned.chunk(), pinned, slot.fill(origin), slot);
  Chunk whole = edges_.whole(job, edge, slot.buffer_of(origin));
  if (!is_made_on_device_[origin] || host_reads_[origin] == HostReads::data)
    whole.host_data = pinned.chunk().data;
  if (!is_copied) return whole;
  copy_live_on_device(whole, slot.fill(copy), slot);
  return edges_.copied(job, edge, slot.buffer_of(copy));
}

void GpuLane::launch_step(Job& job, const Step& step) {
  GpuSlot& slot = *job.gpu;
  const std::size_t stage = step.stage;
  if (step.gathers) {
    const Chunk input = input_on_the_device(job, stage);
    if (input.selection.empty()) return;
    job.records[plan_->stages[stage].output].gathered = forms_[stage]->gather(input, slot);
    ++updates_[stage];
    return;
  }
  if (Chunk input = step.phase == job.phase ? input_on_the_device(job, stage) : Chunk{};
      !input.empty()) {
    const AddingRows forbidden(false);
    const EdgeId edge = plan_->stages[stage].output;
    const bool is_transform = stages_->config(stage).type->is_transform;
    ChunkBuilder none;
    ChunkBuilder& buffer = is_transform ? slot.fill(edge) : none;
    const StageOutput output = edges_.output_for(job, stage, input, buffer);
    forms_[stage]->update(states_->state_for(job, stage), input, output, slot);
    ++updates_[stage];
    if (is_transform) edges_.pass_on(job, stage, input, buffer);
    if (is_transform && host_reads_[edge] != HostReads::nothing)
      download(buffer.chunk(), job.buffer_of(edge), host_reads_[edge] == HostReads::data, slot);
  }
  AnyState* const ended = states_->state_of_ended_piece(job, stage);
  if (ended != nullptr && job.phase == Phase::in_turn) forms_[stage]->close(*ended, slot);
  if (ended != nullptr && job.phase == Phase::merging)
    forms_[stage]->merge(*states_->totals()[stage], *ended, slot);
}

bool GpuLane::finish(Job& job) {
  job.times.idle_since = now();
  timer_.finish(job.gpu->stamps(), static_cast<std::uint16_t>(&job - jobs_.data()), job.times);
  job.gpu->deliver(*stages_, job.times);
  for (const Step& step : steps_) {
    if (!step.is_on_device || step.phase != job.phase || step.round != job.round || step.gathers ||
        !stages_->config(step.stage).type->annotates)
      continue;
    Chunk input = input_on_the_device(job, step.stage);
    if (input.empty()) continue;
    // The documents with their new texts are put together on the host.
    if (stages_->config(step.stage).columns.new_text)
      input = edges_.input_on_the_host(job, step.stage);
    stages_->as_stage(step.stage, [&] { edges_.pass_on(job, step.stage, input, {}); });
  }
  if (++job.round < rounds_in(steps_, job.phase)) return false;
  if (job.phase != Phase::any_order || !plan_->takes_turns() || plan_->last_level > 0)
    job.gpu->clear();
  run_on_host(job, steps_, *states_);
  return true;
}

void GpuLane::collect(const std::vector<States*>& of_pieces) {
  with_each_form([&](std::size_t stage, GpuSlot& slot) {
    forms_[stage]->collect(*states_->totals()[stage], slot);
    if (stages_->config(stage).order() != Order::piece) return;
    for (const States* const states : of_pieces) {
      if (!states->empty() && (*states)[stage]) forms_[stage]->collect(*(*states)[stage], slot);
    }
  });
}

void GpuLane::finish_states() {
  with_each_form([&](std::size_t stage, GpuSlot& slot) {
    forms_[stage]->finish(*states_->totals()[stage], slot);
  });
}

bool GpuLane::has_a_finish() const {
  return std::ranges::any_of(forms_, [](const auto& form) { return form && form->finishes(); });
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
