#include "pipeline/table.hpp"

#include <stdexcept>

namespace headrace {
namespace {

constexpr std::streamoff block_bytes = std::streamoff{64} << 10;

enum class Cell : std::uint8_t { null, integer, number, text };

void put_cell(const Value& cell, StateWriter& out) {
  if (cell.is<std::int64_t>()) return out(Cell::integer, cell.as<std::int64_t>());
  if (cell.is<double>()) return out(Cell::number, cell.as<double>());
  if (cell.is<std::string>()) return out(Cell::text, cell.as<std::string>());
  if (!cell.is_null()) throw std::invalid_argument("a table's cell is a number, a text or null");
  out(Cell::null);
}

Value get_cell(StateReader& in) {
  const auto cell = in.next<Cell>();
  if (cell == Cell::integer) return in.next<std::int64_t>();
  if (cell == Cell::number) return in.next<double>();
  return cell == Cell::text ? in.next<std::string>() : Value();
}

}  // namespace

void Table::add(const Value::List& cells) {
  if (cells.size() != columns().size()) {
    throw std::invalid_argument("a row of the table " + name() + " needs a cell for each column");
  }
  if (++rows_ > first_rows && !is_written_ && shown_ != Shown::whole) return;
  StateWriter out(recent_);
  for (const Value& cell : cells) put_cell(cell, out);
  spill_if_full();
}

void Table::spill_if_full() {
  if (recent_.tellp() < block_bytes) return;
  spilled_.push_back(file_->append(bytes_of(recent_.view())));
  recent_.str("");
}

std::string Table::block(std::size_t index) const {
  if (index == spilled_.size()) return recent_.str();
  std::string bytes(spilled_[index].size, '\0');
  file_->read(spilled_[index], bytes.data());
  return bytes;
}

void Table::for_each_row(const std::function<void(const Value::List&)>& take,
                         std::uint64_t most) const {
  Value::List cells(columns().size());
  for (std::size_t index = 0; index <= spilled_.size() && most > 0; ++index) {
    std::istringstream stream(block(index));
    for (StateReader in(stream); most > 0 && stream.peek() != EOF; --most) {
      for (Value& cell : cells) cell = get_cell(in);
      take(cells);
    }
  }
}

void Table::save(StateWriter& out) const {
  out(rows_, std::uint64_t{spilled_.size() + 1});
  for (std::size_t index = 0; index <= spilled_.size(); ++index) out(block(index));
}

void Table::load(StateReader& in) {
  in(rows_);
  for (auto blocks = in.next<std::uint64_t>(); blocks > 0; --blocks) {
    recent_ << in.next<std::string>();
    spill_if_full();
  }
}

}  // namespace headrace
