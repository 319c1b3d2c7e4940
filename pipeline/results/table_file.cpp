#include "pipeline/results/table_file.hpp"

#include "pipeline/results/escape.hpp"
#include "pipeline/results/json.hpp"

namespace headrace {
namespace {

std::string csv_cell(const Value& cell) {
  if (cell.is<std::int64_t>()) return std::to_string(cell.as<std::int64_t>());
  if (cell.is<std::string>()) return as_csv_cell(cell.as<std::string>());

  return cell.is_null() ? "" : to_json(cell);
}

std::string csv_row(const Value::List& cells) {
  std::string row;
  for (const Value& cell : cells) row += (&cell == cells.data() ? "" : ",") + csv_cell(cell);
  return row;
}

}  // namespace

void write_table(const Table& table, TableFormat format, TextSink& out) {
  const bool csv = format == TableFormat::csv;
  if (csv) out << csv_row({table.columns().begin(), table.columns().end()}) << "\n";
  table.for_each_row([&](const Value::List& cells) {
    out << (csv ? csv_row(cells) : row_to_json(table, cells)) << "\n";
  });
}

}  // namespace headrace
