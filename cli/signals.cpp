#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>

namespace headrace::cli {
namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables): a signal handler can reach nothing else.
std::atomic<bool> stop = false;
std::atomic<int> caught = 0;
// NOLINTEND(*-avoid-non-const-global-variables)

void on_signal(int signal) {
  if (caught.exchange(signal) != 0) _exit(128 + signal);
  stop = true;
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

}  // namespace

StopOnSignal::StopOnSignal() {
  handle(SIGINT, on_signal);
  handle(SIGTERM, on_signal);
  handle(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails like one to a full disk.
}

StopOnSignal::~StopOnSignal() {
  handle(SIGINT, SIG_DFL);
  handle(SIGTERM, SIG_DFL);
}

const std::atomic<bool>& StopOnSignal::flag() { return stop; }

int caught_signal() { return caught; }

}  // namespace headrace::cli
