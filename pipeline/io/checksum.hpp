#pragma once

#include <memory>

#include "headrace/parts/chunk.hpp"

namespace headrace {

/// XXH3, with 64 bits and no seed. Stored formats depend on that.
std::uint64_t checksum_of(Bytes bytes);

/// The same, of bytes that come in parts.
class Checksum {
 public:
  Checksum();
  Checksum(const Checksum&) = delete;
  Checksum& operator=(const Checksum&) = delete;
  ~Checksum();

  void add(Bytes bytes);
  [[nodiscard]] std::uint64_t value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headrace
