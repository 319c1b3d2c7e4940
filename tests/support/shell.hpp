#pragma once

#include <string>

namespace headrace::test {

struct Ended {
  /// 1000 plus the signal, if one ended the shell.
  int code;
  std::string out;
  std::string err;
};

/// Runs a line of bash in the working directory, with the built `headrace` first on the PATH.
Ended shell(const std::string& line);

}  // namespace headrace::test
