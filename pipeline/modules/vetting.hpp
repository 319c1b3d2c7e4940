#pragma once

#include <string>

#include "headrace/parts/module.hpp"

namespace headrace {

/// Throws if a plugin declares what would later give a wrong result or an obscure message. What has
/// one plain meaning, such as a default of 1 for a real number, it puts right.
void vet_declarations(Module& module, const std::string& path);

}  // namespace headrace
