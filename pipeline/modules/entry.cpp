// Linked into every module.
#include "pipeline/module.hpp"

int headrace_module(int version, headrace::Module* module) {
  if (version == headrace::module_interface_version) {
    for (const auto add : headrace::registrations()) add(*module);
  }
  return headrace::module_interface_version;
}
