#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "headrace/value.hpp"

namespace headrace {

struct Place {
  /// Counted from 1.
  int line = 1;
  int column = 1;
  /// The flag that it came from. Empty if it stands in the file.
  std::string flag = {};
};

/// A config as it was written, before anything is known of its keys. Unlike yaml-cpp's nodes it
/// keeps repeated keys and every place, guesses no types, and has no cycles.
struct Node {
  enum class Shape : std::uint8_t { empty, scalar, list, map };

  Shape shape = Shape::empty;
  Place place = {};
  std::string text = {};
  std::vector<Node> children = {};
  /// Set in the children of a map.
  std::string key = {};
  Place key_place = {};

  /// As a config would write the value.
  static Node of(const Value& value, const Place& place = {});

  /// The first child whose key is the same_word() as `name`, or null.
  [[nodiscard]] const Node* find(std::string_view name) const;
  /// How a message calls this value: `"abc"`, `a list`.
  [[nodiscard]] std::string described() const;
};

/// Collects the mistakes in a config, to report them all at once.
class Problems {
 public:
  explicit Problems(std::string file, bool has_lines = true)
      : file_(std::move(file)), has_lines_(has_lines) {}

  void add(const Place& place, const std::string& message);
  [[nodiscard]] std::size_t count() const { return found_.size(); }
  /// Throws a UsageError with them in the order of the file, if there are any.
  void throw_if_any();

 private:
  std::string file_;
  bool has_lines_;
  std::vector<std::pair<Place, std::string>> found_;
};

}  // namespace headrace
