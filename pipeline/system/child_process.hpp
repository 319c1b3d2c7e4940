#pragma once

#include <sys/resource.h>

#include <functional>
#include <string>
#include <vector>

namespace headrace {

struct ChildProcess {
  std::string program;
  /// The arguments, from the program's own name on.
  std::vector<std::string> words;
  /// The files for its two outputs. If they are named, its input is empty. If not, it shares this
  /// process's three streams.
  std::string output = {};
  std::string errors = {};
  /// The child gets a process group, so that a stop also ends the programs that it starts.
  bool starts_others = false;
  /// Asked once the child has started, and whenever a signal arrives. If it returns true, the child
  /// is told to end.
  std::function<bool()> is_stopped = {};
};

struct ChildEnding {
  /// The exit code, as a shell would report it.
  int code;
  rusage usage;
};

/// Runs the child and waits for its end. Throws std::system_error if it cannot be started.
ChildEnding run_to_its_end(ChildProcess child);

}  // namespace headrace
