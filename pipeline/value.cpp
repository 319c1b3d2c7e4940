#include "pipeline/value.hpp"

#include <stdexcept>

namespace headrace {

const Value& Value::operator[](std::string_view key) const {
  for (const auto& [name, value] : as<Map>()) {
    if (name == key) return value;
  }
  throw std::out_of_range("there is no value named \"" + std::string(key) + "\"");
}

bool Value::operator==(const Value& other) const { return held_ == other.held_; }

}  // namespace headrace
