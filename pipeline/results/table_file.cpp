#include "pipeline/results/table_file.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "headrace/module/parquet_tables.hpp"
#include "headrace/module/service.hpp"
#include "pipeline/results/escape.hpp"
#include "pipeline/results/json.hpp"

namespace headrace {
namespace {

std::string csv_cell(const Value& cell) {
  if (cell.is<std::int64_t>()) return std::to_string(cell.as<std::int64_t>());
  // The quotes tell an empty text from null.
  if (cell == "") return R"("")";
  if (cell.is<std::string>()) return as_csv_cell(cell.as<std::string>());
  if (cell.is<Value::List>()) return '"' + to_json(cell) + '"';
  return cell.is_null() ? "" : to_json(cell);
}

/// Spells the rows of a CSV file. A text that equals the one above it, as most paths do, is not
/// spelt again.
class CsvRows {
 public:
  const std::string& line_of(const Value::List& cells) {
    above_.resize(cells.size());
    line_.clear();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (i > 0) line_ += ',';
      if (!cells[i].is<std::string>()) {
        line_ += csv_cell(cells[i]);
        continue;
      }
      auto& [text, spelt] = above_[i];
      if (spelt.empty() || text != cells[i].as<std::string>()) {
        text = cells[i].as<std::string>();
        spelt = csv_cell(cells[i]);
      }
      line_ += spelt;
    }
    return line_ += '\n';
  }

 private:
  std::vector<std::pair<std::string, std::string>> above_;
  std::string line_;
};

Value cell_of(const nlohmann::json& cell) {
  if (cell.is_string()) return from_text(cell.get<std::string>());
  if (cell.is_array()) {
    Value::List items;
    for (const nlohmann::json& item : cell)
      items.push_back(item.is_number() ? Value(item.get<double>()) : Value());
    return items;
  }
  if (cell.is_boolean()) return cell.get<bool>();
  if (cell.is_number_integer()) return cell.get<std::int64_t>();
  return cell.is_number() ? Value(cell.get<double>()) : Value();
}

/// Reads one CSV cell and removes its quotes. It also consumes the comma or the line feed after the
/// cell.
std::optional<std::string> next_csv_cell(std::istream& file) {
  const bool is_null = file.peek() == ',' || file.peek() == '\n';
  std::string cell;
  bool is_quoted = false;
  for (char c = 0; file.get(c) && (is_quoted || (c != ',' && c != '\n'));) {
    if (c == '"' && !(is_quoted && file.peek() == '"' && file.get(c))) {
      is_quoted = !is_quoted;
    } else {
      cell += c;
    }
  }
  return is_null ? std::nullopt : std::optional(cell);
}

Value parse_csv_cell(const std::optional<std::string>& given, bool is_text) {
  if (!given) return {};
  const std::string_view cell = *given;
  const auto number = is_text ? nlohmann::json("")
                              : nlohmann::json::parse(cell, nullptr, /*allow_exceptions=*/false);
  if (number.is_number() || number.is_boolean() || number.is_null() || number.is_array())
    return cell_of(number);
  return from_text(cell.substr(cell.starts_with('\'') ? 1 : 0));
}

using ForEachRow = std::function<void(const ParquetTables::TakeRow&)>;

/// Returns the cells with each text passed through `change`.
Value::List with_texts(Value::List cells, std::string (*change)(std::string_view)) {
  for (Value& cell : cells) {
    if (cell.is<std::string>()) cell = change(cell.as<std::string>());
  }
  return cells;
}

void write_parquet(std::vector<std::string> columns, const ForEachRow& for_each_row,
                   TextSink& out) {
  for (std::string& column : columns) column = as_text(column);
  service<ParquetTables>().write(
      columns,
      [&](const ParquetTables::TakeRow& take) {
        for_each_row([&take](const Value::List& cells) { take(with_texts(cells, as_text)); });
      },
      [&out](std::string_view bytes) { out << bytes; });
}

}  // namespace

void read_table(const Table& table, TableFormat format, const std::string& path,
                const std::function<void(const Value::List&)>& take) {
  if (format == TableFormat::parquet) {
    return service<ParquetTables>().read(
        path, [&take](const Value::List& cells) { take(with_texts(cells, from_text)); });
  }
  Value::List cells(table.columns().size());
  std::vector<bool> is_text(cells.size());
  table.for_each_row([&is_text](const Value::List& row) {
    for (std::size_t i = 0; i < row.size(); ++i)
      is_text[i] = is_text[i] || row[i].is<std::string>();
  });
  std::ifstream file(path, std::ios::binary);
  std::string line;
  const bool csv = format == TableFormat::csv;
  if (csv) std::getline(file, line);
  for (std::uint64_t row = 0; row < table.rows(); ++row) {
    const auto record =
        !csv && std::getline(file, line) ? nlohmann::json::parse(line) : nlohmann::json();
    for (std::size_t i = 0; file && i < cells.size(); ++i)
      cells[i] = csv ? parse_csv_cell(next_csv_cell(file), is_text[i])
                     : cell_of(record.at(as_text(table.columns()[i])));
    if (!file)
      throw std::runtime_error("the file of the table " + table.name() + " has been cut short");
    take(cells);
  }
}

void write_table(const Table& table, TableFormat format, TextSink& out) {
  if (format == TableFormat::parquet) {
    return write_parquet(
        table.columns(), [&table](const auto& take) { table.for_each_row(take); }, out);
  }
  const bool csv = format == TableFormat::csv;
  CsvRows rows;
  if (csv) out << rows.line_of({table.columns().begin(), table.columns().end()});
  table.for_each_row([&](const Value::List& cells) {
    if (csv) {
      out << rows.line_of(cells);
    } else {
      out << row_to_json(table, cells) << "\n";
    }
  });
}

void write_input_table(const Outcome& result, TableFormat format, TextSink& out) {
  const std::vector<std::string> columns{
      "path",       "status",    "frames",       "width",    "height",       "codec",   "duration",
      "frame_rate", "bit_depth", "hdr_transfer", "rotation", "pixel_aspect", "decoder", "error"};
  const ForEachRow for_each_row = [&](const ParquetTables::TakeRow& take) {
    for_each_input(result, [&](const Value& input) {
      Value::List cells;
      for (const std::string& column : columns) {
        const Value* const cell = input.find(column);
        cells.push_back(cell != nullptr ? *cell : Value());
      }
      take(cells);
    });
  };
  if (format == TableFormat::parquet) return write_parquet(columns, for_each_row, out);
  const bool csv = format == TableFormat::csv;
  CsvRows rows;
  if (csv) out << rows.line_of({columns.begin(), columns.end()});
  for_each_row([&](const Value::List& cells) {
    Value::Map row;
    for (std::size_t i = 0; i < cells.size(); ++i) row.emplace_back(columns[i], cells[i]);
    out << (csv ? rows.line_of(cells) : to_json(std::move(row)) + '\n');
  });
}

}  // namespace headrace
