#include "stages/array/addend.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "kernels/array/numbers.hpp"
#include "pipeline/error.hpp"

namespace headrace {

Addend::Addend(const Value& with, const RowLayout& rows, std::uint64_t memory)
    : rows_(rows), element_(rows.shape.element) {
  if (!with.is<std::string>()) {
    take_number(with);
    return;
  }
  try {
    take_file(with.as<std::string>(), memory);
  } catch (const InputError& error) {
    throw UsageError(fmt::format("{}: {}", with.as<std::string>(), error.what()));
  }
}

// As in NumPy 2, a number takes the type of the array, unless that would drop a fraction.
void Addend::take_number(const Value& number) {
  if (number.is<double>() && !element_.is_real()) element_ = {Element::Class::real, 8};
  repeated_.resize(element_.bytes);
  kernels::with_type(element_, [&](auto zero) {
    using T = decltype(zero);
    const T typed = number.is<double>() ? static_cast<T>(number.as<double>())
                                        : static_cast<T>(number.as<std::int64_t>());
    std::memcpy(repeated_.data(), &typed, sizeof typed);
    if constexpr (std::is_integral_v<T>) {
      if (std::in_range<T>(number.as<std::int64_t>())) return;
      throw UsageError(fmt::format("{0} is out of the range of {1}; write {0}.0 to get float64",
                                   number.as<std::int64_t>(), element_.name()));
    }
  });
}

void Addend::take_file(const std::string& path, std::uint64_t memory) {
  auto file = std::make_unique<NpyFile>(Input{.path = path});
  if (file->rows < file->declared_rows) throw InputError("is cut short");
  element_ = file->shape.element;
  const std::vector<std::uint64_t> own = file->shape.with_rows(file->rows);
  const std::vector<std::uint64_t> whole = rows_.shape.with_rows(rows_.starts->back().declared);
  if (own == whole) {
    streamed_ = std::move(file);
    return;
  }
  if (own != rows_.shape.axes && own != rows_.shape.with_rows(1)) {
    throw InputError(
        fmt::format("is {}, and the inputs that can be read are {}; give an array of that shape, "
                    "one row of {}, or a number",
                    shape_text(own), shape_text(whole), shape_text(rows_.shape.with_rows(1))));
  }
  const std::uint64_t bytes = file->rows * file->shape.bytes();
  if (bytes > memory)
    throw InputError("does not fit in the stage's share of the budget; raise --memory");
  repeated_.resize(bytes);
  file->read(0, repeated_);
}

void Addend::read_beside(const Segment& segment, Buffer to) const {
  const std::uint64_t row = rows_.starts->at(segment.input).declared + rows_.row_of(segment);
  streamed_->read(row * streamed_->shape.bytes(), to);
}

}  // namespace headrace
