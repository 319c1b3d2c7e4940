#include "pipeline/engine/pipe_watcher.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace headrace {

PipeWatcher::PipeWatcher(std::function<bool()> giving_up)
    : giving_up_(std::move(giving_up)), bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!bell_) throw std::system_error(errno, std::generic_category(), "cannot start the engine");
}

void PipeWatcher::watch(int descriptor, std::function<void()> then) {
  const std::scoped_lock lock(mutex_);
  thread_.post([this] { wait_for_all(); });
  added_.push_back({.descriptor = descriptor, .then = std::move(then)});
  eventfd_write(bell_.get(), 1);
}

void PipeWatcher::wait_for_all() {
  constexpr int patience_ms = 50;
  std::vector<Watch> watches;
  std::vector<pollfd> requests;
  while (true) {
    {
      const std::scoped_lock lock(mutex_);
      eventfd_t rings = 0;
      eventfd_read(bell_.get(), &rings);
      std::ranges::move(added_, std::back_inserter(watches));
      added_.clear();
    }
    if (watches.empty()) return;

    requests.clear();
    for (const Watch& watch : watches) requests.push_back({watch.descriptor, POLLIN, 0});
    requests.push_back({bell_.get(), POLLIN, 0});
    poll(requests.data(), requests.size(), patience_ms);

    const bool give_up = giving_up_();
    for (std::size_t i = watches.size(); i-- > 0;) {
      if (requests[i].revents == 0 && !give_up) continue;
      watches[i].then();
      watches.erase(watches.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
}

}  // namespace headrace
