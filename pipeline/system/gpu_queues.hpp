#pragma once

namespace headrace {

/// Has CUDA start with one hardware queue, unless the user has chosen a number or a source later
/// calls ask_for_gpu_queues(). It changes the environment, so no other thread may be running.
void prefer_one_gpu_queue();

}  // namespace headrace
