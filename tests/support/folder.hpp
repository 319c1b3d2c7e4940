#pragma once

#include "conformance/folder.hpp"

namespace headrace::test {

using namespace conformance;

/// Every file and folder below `folder`, relative to it and sorted.
std::vector<std::string> tree_of(const std::string& folder);

/// The root of the repository.
std::filesystem::path project_folder();

}  // namespace headrace::test
