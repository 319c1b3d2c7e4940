#include "pipeline/engine/engine_thread.hpp"

#include <utility>

namespace headrace {

void EngineThread::post(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    if (!thread_.joinable()) {
      thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    }
    tasks_.push_back(std::move(task));
  }
  posted_.notify_one();
}

void EngineThread::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    const std::deque<std::function<void()>> tasks = std::exchange(tasks_, {});
    lock.unlock();
    for (const auto& task : tasks) task();
    lock.lock();
  }
}

}  // namespace headrace
