#include "pipeline/config/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "pipeline/config/words.hpp"
#include "pipeline/error.hpp"

namespace headrace {

const Node* Node::find(std::string_view name) const {
  if (shape != Shape::map) return nullptr;
  const auto child =
      std::ranges::find_if(children, [&](const Node& each) { return same_word(each.key, name); });
  return child == children.end() ? nullptr : &*child;
}

std::string Node::described() const {
  if (shape == Shape::scalar) return in_quotes(text);
  if (shape == Shape::empty) return "nothing";
  return shape == Shape::list ? "a list" : "a map";
}

void Problems::add(const Place& place, const std::string& message) {
  found_.emplace_back(place, message);
}

void Problems::throw_if_any() {
  if (found_.empty()) return;
  std::ranges::stable_sort(found_, {}, [](const auto& problem) {
    return std::tie(problem.first.flag, problem.first.line, problem.first.column);
  });
  std::vector<std::string> lines;
  lines.reserve(found_.size());
  for (const auto& [place, message] : found_) {
    lines.push_back(place.flag.empty()
                        ? fmt::format("{}:{}:{}: {}", file_, place.line, place.column, message)
                        : fmt::format("{}: {}", place.flag, message));
  }
  throw UsageError(lines);
}

}  // namespace headrace
