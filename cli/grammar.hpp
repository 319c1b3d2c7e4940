// The commands and their flags.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/bench.hpp"
#include "headrace/pipeline.hpp"

namespace headrace::cli {

constexpr const char* summary =
    "Headrace streams files through CPU and GPU stages that one YAML file describes.";
constexpr const char* exit_codes =
    "0 every input was read whole; 1 the run failed; 2 wrong call or config;\n"
    "3 finished, but some inputs were partial or failed; 129, 130, 143 interrupted.";

struct Call {
  std::string command;
  Request request;
  bool json = false;
  bool stats = false;
  std::vector<std::string> shards;
  BenchOptions bench;
  std::string drawing = "mermaid";
  /// For `stages`. Empty for all.
  std::string type;
  bool markdown = false;
};

/// Empty once it has printed the help or the version. Throws UsageError.
std::optional<Call> parse(int argc, char** argv);

/// For the manual page and the completions.
struct Command {
  struct Argument {
    /// Such as "--threads" or "CONFIG".
    std::string name;
    /// Such as "N". Empty if it takes none.
    std::string placeholder;
    std::string description;
    bool is_required;
    bool repeats;

    [[nodiscard]] bool is_flag() const { return name.starts_with('-'); }
  };

  std::string name;
  std::string description;
  std::vector<Argument> arguments;
};

std::vector<Command> commands();

}  // namespace headrace::cli
