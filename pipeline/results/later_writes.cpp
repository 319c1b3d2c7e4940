#include "pipeline/results/later_writes.hpp"

#include <memory>

namespace headrace {
namespace {

[[noreturn]] void report(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const std::runtime_error& error) {
  throw LaterWriteFailed(error.what());
}

}  // namespace

void LaterWrites::post(std::string_view file, std::uint64_t bytes, std::uint64_t most_bytes,
                       std::function<void()> write) {
  constexpr std::uint64_t bytes_of_a_task = 256;
  bytes += bytes_of_a_task + file.size();
  if (const std::exception_ptr failure = wait_for_room(most_bytes)) report(failure);
  const auto task = std::make_shared<std::function<void()>>(std::move(write));
  {
    const std::scoped_lock lock(mutex_);
    queued_bytes_ += bytes;
  }
  try {
    threads_.at(std::hash<std::string_view>()(file) % threads_.size()).post([this, task, bytes] {
      run(*task, bytes);
    });
  } catch (const std::exception&) {
    // The process's limits leave no room for another thread.
    run(*task, bytes);
  }
}

void LaterWrites::wait() {
  if (const std::exception_ptr failure = wait_for_room(0)) report(failure);
}

std::exception_ptr LaterWrites::wait_for_room(std::uint64_t most_bytes) {
  std::unique_lock lock(mutex_);
  written_.wait(lock, [&] { return queued_bytes_ <= most_bytes; });
  return failure_;
}

void LaterWrites::run(const std::function<void()>& write, std::uint64_t bytes) {
  std::exception_ptr failure;
  try {
    write();
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = failure;
  queued_bytes_ -= bytes;
  written_.notify_all();
}

}  // namespace headrace
