#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace headrace {

/// Does the blocking that workers must not: it runs tasks one by one, in the order given. The
/// thread starts with the first task.
class EngineThread {
 public:
  /// The task must not throw.
  void post(std::function<void()> task);

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::function<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace headrace
