// The sources and stages in words, made from their declarations.
#pragma once

#include <string>

#include "pipeline/modules/registry.hpp"

namespace headrace {

/// A line for each type.
std::string list_types(Registry& registry);

/// One type's options and results. Throws UsageError if there is no such type.
std::string describe_type(Registry& registry, const std::string& type);

/// All of it as Markdown: the page docs/reference.md.
std::string reference_page(Registry& registry);

}  // namespace headrace
