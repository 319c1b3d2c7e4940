#pragma once

#include <functional>
#include <vector>

#include "headrace/stage.hpp"
#include "pipeline/io/mapped_file.hpp"
#include "pipeline/io/npy_file.hpp"
#include "stages/random/random_data.hpp"

namespace headrace {

/// What `add` adds to its rows: an array as long as they are, one row, or a number.
class Addend {
 public:
  /// Throws UsageError if the option `with` does not fit the rows.
  explicit Addend(const StageSetup& setup);

  [[nodiscard]] Element element() const { return element_; }
  [[nodiscard]] bool is_streamed() const { return streamed_ != nullptr || random_ != nullptr; }
  /// Otherwise, the row or the number.
  [[nodiscard]] const std::vector<std::uint8_t>& repeated() const { return repeated_; }
  /// Calls `use` with the rows that go with those of the chunk.
  void lend_beside(const Chunk& chunk, const std::function<void(Bytes)>& use) const;

 private:
  void take_number(const Value& number);
  void take_random(const StageSetup& setup);
  void take_file(const std::string& path, const StageSetup& setup);

  RowLayout rows_;
  Element element_;
  std::vector<std::uint8_t> repeated_;
  std::unique_ptr<NpyFile> streamed_;
  std::shared_ptr<const MappedFile> mapped_;
  /// Whole rows, which are gone through again and again.
  std::unique_ptr<RandomData> random_;
};

}  // namespace headrace
