#include "pipeline/results/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "pipeline/results/escape.hpp"

namespace headrace {
namespace {

// Together these keep a stage's result to about one screen.
constexpr std::size_t most_list_items = 16;

constexpr std::size_t most_bars = 32;
constexpr double longest_bar = 40;

std::string shown(const Value& value) {
  if (value.is<std::int64_t>()) return std::to_string(value.as<std::int64_t>());
  if (value.is<double>()) return fmt::format("{:.6g}", value.as<double>());
  if (value.is<bool>()) return value.as<bool>() ? "true" : "false";
  if (value.is<std::string>()) return for_terminal(value.as<std::string>());
  if (value.is_null()) return "-";
  std::string text;
  if (value.is<Value::Map>()) {
    for (const auto& [key, item] : value.as<Value::Map>()) {
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", for_terminal(key), shown(item));
    }
    return text;
  }
  const auto& list = value.as<Value::List>();
  if (list.size() > most_list_items)
    return fmt::format("{} values; --json prints them", list.size());
  if (!list.empty() && list[0].is<Value::List>() &&
      list[0].as<Value::List>().size() > most_list_items) {
    return fmt::format("{} lists of {}", list.size(), shown(list[0]));
  }
  for (const Value& item : list) text += (text.empty() ? "" : ", ") + shown(item);
  return text;
}

bool is_number(const Value& value) { return value.is<std::int64_t>() || value.is<double>(); }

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

/// Leaves out the empty bars at both ends, and sums neighbours until the rest fit.
std::vector<BarChart::Bar> bars_that_fit(const std::vector<BarChart::Bar>& all) {
  const auto is_used = [](const BarChart::Bar& bar) { return bar.count > 0; };
  const auto first = static_cast<std::size_t>(std::ranges::find_if(all, is_used) - all.begin());
  if (first == all.size()) return {};
  const auto last =
      static_cast<std::size_t>(all.rend() - std::find_if(all.rbegin(), all.rend(), is_used)) - 1;
  std::size_t group = 1;
  while ((last / group) - (first / group) >= most_bars) group *= 2;

  std::vector<BarChart::Bar> bars;
  for (std::size_t i = first / group * group; i < all.size() && i / group <= last / group; ++i) {
    if (i % group == 0) bars.push_back({.low = all[i].low, .high = 0, .count = 0});
    bars.back().high = all[i].high;
    bars.back().count += all[i].count;
  }
  return bars;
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
  const std::vector<BarChart::Bar> bars = bars_that_fit(chart.bars);
  if (bars.empty()) return;
  const auto label = [](const BarChart::Bar& bar) {
    return bar.low == bar.high ? std::to_string(bar.low) : fmt::format("{}-{}", bar.low, bar.high);
  };
  const std::uint64_t largest = std::ranges::max(bars, {}, &BarChart::Bar::count).count;
  const std::string_view heading = "count";
  const std::size_t count_width = std::max(heading.size(), std::to_string(largest).size());
  std::size_t label_width = chart.x_label.size();
  for (const BarChart::Bar& bar : bars) label_width = std::max(label_width, label(bar).size());

  out << fmt::format("\n  {:>{}}  {:>{}}\n", chart.x_label, label_width, heading, count_width);
  for (const BarChart::Bar& bar : bars) {
    out << fmt::format("  {:>{}}  {:>{}}{}\n", label(bar), label_width, bar.count, count_width,
                       draw_bar(bar.count, largest));
  }
}

}  // namespace

void write_for_terminal(const Result& result, TextSink& out) {
  for (const StageResult& stage : result.stages) {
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
