#include "pipeline/bench/difference.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "kernels/array/numbers.hpp"

namespace headrace::benchmarking {

template <class Number, class Place>
void Difference::add_number(Number wanted, Number found, const Place& place) {
  const auto real = static_cast<double>(wanted);
  // An infinite norm would hide every other error.
  if (std::isfinite(real)) wanted_squares_ += real * real;
  if (wanted == found || (std::isnan(real) && std::isnan(static_cast<double>(found)))) return;
  const double error = static_cast<double>(found) - real;
  error_squares_ += error * error;
  std::vector<std::string>& list = std::is_integral_v<Number> ? first_ : first_floats_;
  if (list.size() < most_listed)
    list.push_back(fmt::format("{} is {}, not {}", place(), +found, +wanted));
}

void Difference::add_mismatch(const std::string& what) {
  if (first_.size() < most_listed) first_.push_back(what);
}

void Difference::add(const nlohmann::json& wanted, const nlohmann::json& found,
                     const std::string& place) {
  const auto here = [&place] { return place; };
  if (wanted.is_number_float() && found.is_number_float()) {
    add_number(wanted.get<double>(), found.get<double>(), here);
  } else if (wanted.is_number_integer() && found.is_number_integer()) {
    add_number(wanted.get<std::int64_t>(), found.get<std::int64_t>(), here);
  } else if (wanted.is_structured() && wanted.type() == found.type() &&
             wanted.size() == found.size()) {
    auto other = found.begin();
    for (const auto& item : wanted.items())
      add(item.value(), *other++, place + '[' + item.key() + ']');
  } else if (wanted != found) {
    add_mismatch(fmt::format("{} is {:.80}, not {:.80}", place, found.dump(), wanted.dump()));
  }
}

void Difference::add(Bytes wanted, Bytes found, kernels::Element element, std::uint64_t first) {
  kernels::with_type(element, [&](auto zero) {
    using Number = kernels::Working<decltype(zero)>;
    for (std::size_t i = 0; i < wanted.size() / element.bytes; ++i) {
      add_number(static_cast<Number>(reinterpret_cast<const decltype(zero)*>(wanted.data())[i]),
                 static_cast<Number>(reinterpret_cast<const decltype(zero)*>(found.data())[i]),
                 [&] { return fmt::format("number {}", first + i); });
    }
  });
}

double Difference::relative_error() const {
  return error_squares_ == 0 ? 0 : std::sqrt(error_squares_ / wanted_squares_);
}

}  // namespace headrace::benchmarking
