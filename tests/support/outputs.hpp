#pragma once

#include <gtest/gtest.h>

#include <string>

namespace headrace::test {

/// Whether two output folders have the same results and files. Archives are compared unpacked, and
/// the stages named pca, product, products and scores within their tolerance.
testing::AssertionResult same_outputs(const std::string& found, const std::string& wanted);

}  // namespace headrace::test
