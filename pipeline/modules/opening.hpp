// Loading the file of a module. It is never unloaded.
#pragma once

#include <string>

#include "headrace/parts/module.hpp"

namespace headrace {

/// One that the build made.
Module open_module(const std::string& path);

/// A user's. Throws UsageError, saying what to do, unless it can be used.
Module open_plugin(const std::string& path);

}  // namespace headrace
