#include "stages/records/files/documents/closing.hpp"

#include "headrace/module/parallel.hpp"
#include "headrace/module/service.hpp"
#include "stages/records/files/documents/json_columns.hpp"
#include "stages/text/values/csv_cells.hpp"

namespace headrace::writing {
namespace {

using jsonl::ValueShape;

/// The keys of nested objects are columns of their own, such as `meta.source`.
class CsvLines {
 public:
  explicit CsvLines(bool guards_formulas) : guards_formulas_(guards_formulas) {}

  void add_names(const ValueShape& object, const std::string& prefix) {
    for (const auto& [name, inner] : object.keys()) {
      inner.type() == ValueShape::Type::object ? add_names(inner, prefix + name + '.')
                                               : add(prefix + name);
    }
  }

  void add_values(std::optional<jsonl::dom::element> value, const ValueShape& shape) {
    if (shape.type() != ValueShape::Type::object) {
      std::deque<std::string> room;
      return add(value ? jsonl::cell_of(*value, room) : Cell());
    }
    const auto inner = value ? values_in(*value, shape) : std::vector(shape.keys().size(), value);
    for (std::size_t key = 0; key < inner.size(); ++key)
      add_values(inner[key], shape.keys()[key].shape);
  }

  void end_row() {
    // A blank line would be no row.
    lines_ += lines_.size() == row_start_ ? "\"\"\n" : "\n";
    row_start_ = lines_.size();
    has_cell_ = false;
  }

  [[nodiscard]] std::string_view so_far() const { return lines_; }
  std::string take() {
    row_start_ = 0;
    return std::exchange(lines_, {});
  }
  [[nodiscard]] std::uint64_t guarded() const { return guarded_; }

 private:
  void add(const Cell& cell) {
    if (std::exchange(has_cell_, true)) lines_ += ',';
    if (!guards_formulas_ || !csv::needs_a_guard(cell)) return csv::append_cell(cell, {}, lines_);
    csv::append_cell(std::string("'").append(cell.text()), {}, lines_);
    ++guarded_;
  }

  bool guards_formulas_;
  std::string lines_;
  std::size_t row_start_ = 0;
  bool has_cell_ = false;
  std::uint64_t guarded_ = 0;
};

ValueShape shape_of_changes(const Slice& slice, const Findings& findings) {
  ValueShape shape;
  for (const auto& [name, inner] : findings.changes.keys()) {
    if (std::ranges::count(slice.open_keys, name) > 0) shape.at(name) = inner;
  }
  return shape;
}

bool has_open_records(const Slice& slice) { return slice.is_open && slice.bytes.empty(); }

}  // namespace

std::uint64_t close_slice(Slice& slice, const Findings& findings, const Settings& settings) {
  const std::string lines = slice.open_lines();
  slice.is_open = false;
  slice.open_values = std::string();
  if (slice.form.type == FileType::parquet) {
    const ValueShape changes = shape_of_changes(slice, findings);
    slice.take(service<ParquetWriting>().complete(
        slice.bytes, values_of(lines, slice.bytes.empty() ? findings.records : changes),
        {slice.form.compression, settings.level}));
    return 0;
  }
  CsvLines rows(settings.guards_formulas);
  rows.add_names(findings.records, "");
  rows.end_row();
  slice.form.heading = rows.take();
  const std::uint64_t guarded_names = rows.guarded();
  for_each_record(lines, [&](jsonl::dom::element record) {
    rows.add_values(record, findings.records);
    rows.end_row();
    slice.end_record(rows.so_far());
  });
  slice.take_lines(rows.take(), settings.level);
  return rows.guarded() - guarded_names;
}

void add_open_records(std::span<const Slice> slices, ValueShape& shape) {
  std::vector<ValueShape> each(slices.size());
  in_parallel(slices.size(), [&](std::size_t index) {
    if (has_open_records(slices[index])) add_records(slices[index].open_lines(), each[index]);
  });
  for (const ValueShape& own : each) shape.merge(own);
}

void copy_narrow_vectors(const ValueShape& from, ValueShape& to) {
  for (const auto& [name, inner] : from.keys()) {
    if (inner.type() == ValueShape::Type::list && inner.item().is_narrow() &&
        to.place_of(name, 0) < to.keys().size())
      to.at(name).add_vector(/*narrow=*/true);
  }
}

// The frames of zstd may simply follow one another.
bool join_open_records(Slice& earlier, const Slice& later, std::uint64_t most_bytes) {
  if (!has_open_records(earlier) || !has_open_records(later) ||
      earlier.plain_bytes + later.plain_bytes > most_bytes ||
      earlier.documents + later.documents > Slice::most_rows ||
      earlier.form.type != later.form.type || earlier.form.compression != later.form.compression)
    return false;
  earlier.open_values += later.open_values;
  earlier.plain_bytes += later.plain_bytes;
  earlier.documents += later.documents;
  return true;
}

}  // namespace headrace::writing
