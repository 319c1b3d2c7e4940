// Turns the results of Arrow's functions into values and exceptions.
#pragma once

#include <arrow/buffer.h>
#include <arrow/result.h>

#include <stdexcept>

namespace headrace::tabular {

inline void check(const arrow::Status& status) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T value_of(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Drops the content first, so that growing neither copies it nor holds it twice.
inline void resize(arrow::ResizableBuffer& buffer, std::int64_t size) {
  if (size > buffer.capacity()) {
    check(buffer.Resize(0, /*shrink_to_fit=*/true));
    check(buffer.Reserve(size + (size / 16)));
  }
  check(buffer.Resize(size, /*shrink_to_fit=*/false));
}

}  // namespace headrace::tabular
