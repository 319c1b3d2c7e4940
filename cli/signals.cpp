#include "cli/signals.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <initializer_list>

namespace headrace::cli {
namespace {

/// A second signal within this time is ignored, since `timeout` and batch systems send one signal
/// to the process, and then one to its whole group.
constexpr std::chrono::milliseconds least_gap{100};

// NOLINTBEGIN(*-avoid-non-const-global-variables): a signal handler can reach nothing else.
std::atomic<bool> stop = false;
std::atomic<int> caught = 0;
std::atomic<bool> from_keyboard = false;
std::atomic<std::chrono::steady_clock::duration> first_at;
// NOLINTEND(*-avoid-non-const-global-variables)

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  if (auto first = decltype(now)::zero(); !first_at.compare_exchange_strong(first, now)) {
    if (now - first >= least_gap && signal != SIGHUP) _exit(128 + signal);
    return;
  }
  caught = signal;
  from_keyboard = signal == SIGINT && info->si_code == SI_KERNEL;
  stop = true;
}

}  // namespace

StopOnSignal::StopOnSignal() {
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);  // Not under nohup.
  // A write past `ulimit -f` then fails like one to a full disk.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // A parent may have left it ignored, and no child could then be waited for.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
}

StopOnSignal::~StopOnSignal() {
  for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, SIG_DFL));
}

const std::atomic<bool>& StopOnSignal::flag() { return stop; }

int end_by_signal() {
  if (from_keyboard) static_cast<void>(std::raise(caught));
  return 128 + caught;
}

}  // namespace headrace::cli
