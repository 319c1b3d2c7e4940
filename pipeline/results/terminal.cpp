#include "pipeline/results/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "pipeline/results/shown.hpp"

namespace headrace {
namespace {

/// Keeps a chart to about one screen.
constexpr std::size_t most_bars = 32;
constexpr double longest_bar = 40;

void write_values(const Value::Map& values, TextSink& out) {
  std::size_t name_width = 0;
  std::size_t number_width = 0;
  for (const auto& [name, value] : values) {
    name_width = std::max(name_width, name.size());
    if (is_number(value)) number_width = std::max(number_width, shown(value).size());
  }
  for (const auto& [name, value] : values) {
    out << fmt::format("  {:<{}}  {:>{}}\n", name, name_width, shown(value), number_width);
  }
}

/// Text comes after the numbers, as in wc, since its width on a terminal cannot be known. The first
/// text, which is a path, comes last of all.
void write_table(const Table& table, TextSink& out) {
  const std::uint64_t rows = table.shown() == Table::Shown::whole
                                 ? table.rows()
                                 : std::min(table.rows(), Table::first_rows);
  const auto for_shown_rows = [&](const auto& action) { table.for_each_row(action, rows); };
  std::vector<std::size_t> widths(table.columns().size());  // 0 for a column of text.
  for_shown_rows([&](const Value::List& cells) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (!is_number(cells.at(i))) continue;
      widths[i] = std::max({widths[i], table.columns()[i].size(), shown(cells[i]).size()});
    }
  });
  const auto write_row = [&](const Value::List& cells) {
    std::string texts;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] == 0)
        texts.insert(0, fmt::format("  {:<{}}", shown(cells[i]),
                                    texts.empty() ? 0 : table.columns()[i].size()));
      if (widths[i] > 0) out << fmt::format("  {:>{}}", shown(cells[i]), widths[i]);
    }
    out << texts << "\n";
  };
  out << "\n";
  write_row({table.columns().begin(), table.columns().end()});
  for_shown_rows(write_row);
  if (rows < table.rows()) {
    out << fmt::format("  and {} more; its file under --out has them all\n", table.rows() - rows);
  }
}

/// Any count above zero is visible.
std::string draw_bar(std::uint64_t count, std::uint64_t largest) {
  constexpr std::array eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto length = static_cast<std::size_t>(
      std::ceil(8 * longest_bar * static_cast<double>(count) / static_cast<double>(largest)));
  std::string bar = length > 0 ? "  " : "";
  for (std::size_t i = 0; i < length / 8; ++i) bar += "█";
  return bar + eighths.at(length % 8);
}

void write_chart(const BarChart& chart, TextSink& out) {
  const std::vector<BarChart::Bar> bars = bars_that_fit(chart.bars, most_bars);
  if (bars.empty()) return;
  const std::uint64_t largest = std::ranges::max(bars, {}, &BarChart::Bar::count).count;
  const std::string_view heading = "count";
  const std::size_t count_width = std::max(heading.size(), std::to_string(largest).size());
  std::size_t label_width = chart.x_label.size();
  for (const BarChart::Bar& bar : bars) label_width = std::max(label_width, label_of(bar).size());

  out << fmt::format("\n  {:>{}}  {:>{}}\n", chart.x_label, label_width, heading, count_width);
  for (const BarChart::Bar& bar : bars) {
    out << fmt::format("  {:>{}}  {:>{}}{}\n", label_of(bar), label_width, bar.count, count_width,
                       draw_bar(bar.count, largest));
  }
}

}  // namespace

void write_for_terminal(const Outcome& result, TextSink& out) {
  for (const StageOutcome& stage : result.stages) {
    out << (&stage == result.stages.data() ? "" : "\n") << stage.name << "\n";
    write_values(stage.report.values, out);
    for (const Table& table : stage.tables) {
      if (table.shown() == Table::Shown::nowhere) continue;
      if (table.rows() > 0) {
        write_table(table, out);
      } else if (stage.report.values.empty()) {
        out << "  no " << table.name() << "\n";
      }
    }
    for (const BarChart& chart : stage.report.charts) write_chart(chart, out);
  }
  if (result.run["limited"].as<bool>()) {
    out << fmt::format("\nlimited to the first {} of the inputs\n", result.inputs.size());
  }
}

}  // namespace headrace
