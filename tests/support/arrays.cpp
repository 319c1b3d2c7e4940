#include "tests/support/arrays.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace headrace::test {

std::string array_in(const std::string& path, const std::string& type,
                     const std::vector<std::size_t>& shape) {
  const std::string file = read_file(path);
  const std::size_t data = 10 + static_cast<std::uint8_t>(file.at(8));
  EXPECT_EQ(data % 64, 0U);
  EXPECT_EQ(file.substr(0, 8), std::string("\x93NUMPY\1\0", 8));
  const std::string header = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({},)}}", type, fmt::join(shape, ", "));
  EXPECT_EQ(file.substr(10, data - 10), fmt::format("{:<{}}\n", header, data - 11));
  return file.substr(data);
}

}  // namespace headrace::test
