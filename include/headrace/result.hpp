// What a finished run came to. docs/reference.md lists the values, tables and files of each stage.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "headrace/value.hpp"

namespace headrace {

/// Its rows stay in a file, so it may be larger than memory.
struct ResultTable {
  using Take = std::function<void(const Value::List& cells)>;

  std::string name;
  std::vector<std::string> columns;
  std::uint64_t rows = 0;
  /// Whether the JSON of the results has it.
  bool is_in_json = false;
  /// Gives the rows in order. A cell is an integer, a double, a text or null.
  std::function<void(const Take&)> for_each_row;
};

/// A `.npy` file of a stage.
struct ResultArray {
  /// The file's, without the extension.
  std::string name;
  /// NumPy's name for its numbers, such as "float32", or "other" if only NumPy can read it.
  std::string type;
  std::vector<std::uint64_t> shape;
  /// It lasts as long as this does, or until another run replaces it.
  std::string path;
  /// Fills the buffer from an offset in the numbers' bytes.
  std::function<void(std::uint64_t offset, std::span<std::byte>)> read_bytes;

  /// All its numbers, row after row. Throws std::invalid_argument unless T is its type.
  template <class T>
    requires std::is_arithmetic_v<T>
  [[nodiscard]] std::vector<T> read() const {
    const char* const sort = std::is_floating_point_v<T> ? "float"
                             : std::is_signed_v<T>       ? "int"
                                                         : "uint";
    std::vector<T> numbers(count_if_of(sort + std::to_string(8 * sizeof(T))));
    read_bytes(0, std::as_writable_bytes(std::span(numbers)));
    return numbers;
  }

 private:
  [[nodiscard]] std::size_t count_if_of(const std::string& wanted_type) const;
};

/// A lookup by a name that is not there throws std::out_of_range, with the names that are.
struct StageResult {
  std::string name;
  /// A map.
  Value values;
  std::vector<ResultTable> tables;
  std::vector<ResultArray> arrays;

  const Value& operator[](std::string_view value) const;
  [[nodiscard]] const ResultTable& table(std::string_view table) const;
  [[nodiscard]] const ResultArray& array(std::string_view array) const;
};

struct BadInput {
  std::string path;
  /// "failed" if it gave no data at all, and otherwise "partial".
  std::string status;
  std::string error;
};

/// Cheap to copy. It, and its tables and arrays, may outlive the Pipeline.
class Result {
 public:
  enum class Format : std::uint8_t { text, json, stats };

  struct Parts;
  /// For the library.
  explicit Result(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  /// In the config's order, without the stages that report nothing. A shard has none.
  [[nodiscard]] const std::vector<StageResult>& stages() const;
  const StageResult& operator[](std::string_view stage) const;

  /// The inputs that were not read whole. They make no run throw, unless `on_error` is "stop".
  [[nodiscard]] std::vector<BadInput> bad_inputs() const;
  [[nodiscard]] std::size_t input_count() const;
  /// The `inputs` and the `run` of the JSON.
  [[nodiscard]] Value::List inputs() const;
  [[nodiscard]] const Value& run() const;

  /// The folder that holds it, if the run had one and wrote there.
  [[nodiscard]] const std::string& folder() const;
  /// Whether `resume` found the run finished.
  [[nodiscard]] bool is_repeated() const;

  /// As the command line prints it: plainly, with `--json`, or for `--stats`.
  void write(std::FILE* stream, Format format) const;

 private:
  std::shared_ptr<const Parts> parts_;
};

}  // namespace headrace
