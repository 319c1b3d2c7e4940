// What a source or a stage says about itself. Validation, `headrace stages`, the JSON Schema and
// the reference page are all made from this.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/chunk.hpp"
#include "pipeline/value.hpp"

namespace headrace {

enum class OptionType : std::uint8_t {
  boolean,
  integer,
  number,
  size,  ///< A number of bytes, written as `65536` or `64KiB`. Read as an integer.
  text,
  choice,  ///< One of `choices`.
  path,    ///< Made relative to the working directory when the config is loaded.
  texts,   ///< A list of texts. One text stands for a list of one.
};

struct Option {
  std::string name;
  OptionType type = OptionType::text;
  std::string description;
  /// The value when the config gives none. It may be null.
  Value fallback = {};
  bool required = false;
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
  std::vector<std::string> choices = {};
  /// A further test. It returns what is wrong with the value, to follow the option's name, or "".
  std::string (*check)(const Value&) = nullptr;
};

/// How much a stage needs to know about the order of its chunks.
enum class Order : std::uint8_t {
  /// A state sees any chunks in any order, and states are merged in any order.
  none,
  /// Each chunk gets a new state, and a state is only merged with the one that follows it.
  adjacent,
  /// One state sees every chunk, in input order.
  total,
};

struct Field {
  std::string name;
  std::string description;
};

struct TableField {
  std::string name;
  std::string description;
  std::vector<std::string> columns;
};

struct Declaration {
  std::string type;
  std::string summary;
  /// Empty for a source.
  std::vector<Kind> accepts = {};
  /// Set for a source or a transform.
  std::optional<Kind> emits = {};
  /// The files that a source takes from a folder or a glob, unless `include` is set. Empty for all.
  std::vector<std::string> extensions = {};
  Order order = Order::none;
  std::vector<Option> options = {};
  std::vector<Field> results = {};
  std::vector<TableField> tables = {};
};

}  // namespace headrace
