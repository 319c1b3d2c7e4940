#include "pipeline/system/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace headrace {
namespace {

pid_t spawn(ChildProcess& child) {
  std::vector<char*> arguments;
  arguments.reserve(child.words.size() + 1);
  for (std::string& word : child.words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  if (!child.output.empty()) {
    constexpr int anew = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, child.output.c_str(), anew, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, child.errors.c_str(), anew, 0600);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }

  // Ctrl-C must reach the child, whatever signals this thread blocks.
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  sigset_t none{};
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, child.starts_others
                                            ? POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP
                                            : POSIX_SPAWN_SETSIGMASK);

  pid_t id = 0;
  const int error =
      posix_spawn(&id, child.program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + child.program);
  return id;
}

}  // namespace

ChildEnding run_to_its_end(ChildProcess child) {
  const pid_t id = spawn(child);
  int status = 0;
  rusage usage{};
  for (;;) {
    if (child.is_stopped && child.is_stopped()) kill(child.starts_others ? -id : id, SIGTERM);
    if (wait4(id, &status, 0, &usage) >= 0) break;
    if (errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "cannot wait for " + child.program);
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), usage};
}

}  // namespace headrace
