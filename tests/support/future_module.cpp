#include "pipeline/module.hpp"

int headrace_module(int /*version*/, headrace::Module* /*module*/) {
  return headrace::module_interface_version + 1;
}
