#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "headrace/parts/archive.hpp"
#include "headrace/parts/declaration.hpp"
#include "headrace/parts/spill_file.hpp"
#include "headrace/value.hpp"

namespace headrace {

/// The rows that a stage has finished. They take little memory however many there are: those that
/// nothing will show are only counted, and the rest move on to a file.
class Table {
 public:
  /// Where a table is shown, beside its file under `--out`.
  enum class Shown : std::uint8_t {
    nowhere,
    first_rows,  ///< Its start in the terminal.
    whole,       ///< All of it in the terminal, and in the JSON results under its name.
  };

  static constexpr std::uint64_t first_rows = 10;

  /// It `is_written` if the run has an output folder, or its caller may read any row.
  Table(TableField field, bool is_written, std::shared_ptr<SpillFile> file);

  /// A table that its stage never opens is left out of the result.
  void open() { is_open_ = true; }
  [[nodiscard]] bool is_open() const { return is_open_; }

  // Call these before the first row.
  void show(Shown shown) { shown_ = shown; }
  /// For columns that depend on the config.
  void add_column(std::string name) { field_.columns.push_back(std::move(name)); }

  /// One number, text or null for each column.
  void add(const Value::List& cells);

  [[nodiscard]] const std::string& name() const { return field_.name; }
  [[nodiscard]] const std::vector<std::string>& columns() const { return field_.columns; }
  [[nodiscard]] Shown shown() const { return shown_; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }

  [[nodiscard]] bool has_kept_all() const {
    return is_written_ || shown_ == Shown::whole || rows_ <= first_rows;
  }

  /// Gives the rows that were kept, up to `most`.
  void for_each_row(const std::function<void(const Value::List&)>& take,
                    std::uint64_t most = UINT64_MAX) const;

  void save(StateWriter& out) const;
  void load(StateReader& in);
  /// Enough to print it again, with no stage to declare it.
  void save_what_is_shown(StateWriter& out) const;
  static Table load_what_is_shown(StateReader& in, std::shared_ptr<SpillFile> file);

 private:
  /// Block `spilled_.size()` is the one in memory.
  [[nodiscard]] std::string block(std::size_t index) const;
  void spill_if_full();

  TableField field_;
  bool is_written_;
  bool is_open_ = false;
  Shown shown_ = Shown::nowhere;
  std::uint64_t rows_ = 0;
  std::ostringstream recent_;
  std::shared_ptr<SpillFile> file_;
  /// Each is a block of whole rows.
  std::vector<SpillFile::Extent> spilled_;
};

}  // namespace headrace
