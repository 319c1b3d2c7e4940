#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>
#include <initializer_list>

namespace headrace::cli {
namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables): a signal handler can reach nothing else.
std::atomic<bool> stop = false;
std::atomic<int> caught = 0;
std::atomic<bool> from_keyboard = false;
// NOLINTEND(*-avoid-non-const-global-variables)

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (caught.exchange(signal) != 0) _exit(128 + signal);
  from_keyboard = info->si_code == SI_KERNEL;
  stop = true;
}

}  // namespace

StopOnSignal::StopOnSignal() {
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A write past `ulimit -f` then fails like one to a full disk.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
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
