#pragma once

#include "pipeline/io/npy_file.hpp"
#include "tests/support/folder.hpp"

namespace headrace::test {

template <class T>
std::string raw(const std::vector<T>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}

/// Returns `path`.
inline std::string save(const std::string& path, const std::string& type,
                        const std::vector<std::uint64_t>& shape, const std::string& data) {
  return write_file(path, npy_header(type, shape) + data);
}

}  // namespace headrace::test
