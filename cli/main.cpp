// The exit code for each way in which a command can end.
#include <cstdio>
#include <exception>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "cli/signals.hpp"

namespace headrace::cli {
namespace {

/// Some libraries cannot pass a failed allocation on. The run then ends as if it were killed.
void end_without_unwinding() {
  static const std::terminate_handler usual = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::bad_alloc&) {
      static_cast<void>(std::fputs(
          "out of memory, with no way to clean up; a lower --memory or fewer --threads take less\n",
          stderr));
      std::_Exit(static_cast<int>(ExitCode::failed));
    } catch (...) {  // NOLINT(bugprone-empty-catch): the usual handler describes it.
    }
    usual();
  });
}

int exit_code(int argc, char** argv) {
  end_without_unwinding();
  ExitCode code = ExitCode::failed;
  try {
    std::optional<Call> call = parse(argc, argv);
    code = call ? carry_out(std::move(*call)) : ExitCode::ok;
  } catch (const UsageError& error) {
    for (const std::string& problem : error.problems()) say(problem);
    code = ExitCode::wrong_call;
  } catch (const Interrupted&) {
    say("interrupted; there is no result");
    return end_by_signal();
  } catch (const std::bad_alloc&) {
    say("out of memory; a lower --memory or fewer --threads take less");
  } catch (const std::exception& error) {
    say(error.what());
  }
  return static_cast<int>(code);
}

}  // namespace
}  // namespace headrace::cli

int main(int argc, char** argv) {
  headrace::tune_environment();
  return headrace::cli::exit_code(argc, argv);
}
