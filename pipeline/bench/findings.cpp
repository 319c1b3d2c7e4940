#include "pipeline/bench/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "headrace/io/machine.hpp"
#include "pipeline/bench/host.hpp"
#include "pipeline/results/escape.hpp"
#include "pipeline/results/shown.hpp"

namespace headrace::benchmarking {
namespace {

Value differs(const Findings& findings, const Row& row) {
  const std::optional<bool> known = row.differs_from(findings.rows[0]);
  return known ? Value(*known) : Value();
}

/// One run gives no interval.
Value end_of(const Row& row, double Interval::* end) {
  return row.trials.size() == 1 ? Value() : Value(row.interval().*end);
}

std::string shown_speed_up(const Findings& findings, const Row& row) {
  if (&row == findings.rows.data()) return "-";
  const std::optional<bool> is_real = row.differs_from(findings.rows[0]);
  if (is_real == false) return "none";
  return fmt::format("{:.2f}{}", row.speed_up_over(findings.rows[0]), is_real ? "" : "?");
}

std::string shown_margin(const Row& row) {
  return row.trials.size() == 1
             ? "-"
             : fmt::format("±{:.0f}%", std::ceil(100 * row.interval().margin() - 1e-6));
}

/// Such as "812" or "1.25 M".
std::string shown_count(double count) {
  if (count < 1e4) return fmt::format("{:.4g}", count);
  if (count < 1e6) return fmt::format("{:.0f} k", count / 1e3);
  return fmt::format("{:.{}f} M", count / 1e6, count < 1e8 ? 2 : 0);
}

/// The rates of the whole process in the job's own units, by their names.
std::vector<std::pair<std::string, double>> own_rates(const Findings& findings, const Row& row) {
  const Trial& median = row.median();
  std::vector<std::pair<std::string, double>> rates;
  if (median.records > 0)
    rates.emplace_back(name_of(findings.kind), median.records / median.seconds);
  if (median.tokens > 0) rates.emplace_back("tokens", median.tokens / median.seconds);
  return rates;
}

Value runs_of(const Row& row) {
  Value::List runs;
  for (const Trial& trial : row.trials)
    runs.emplace_back(Value::Map{{"seconds", trial.seconds}, {"cpu_seconds", trial.cpu_seconds}});
  return runs;
}

/// The start-up time. It includes the time that the process takes to exit, which is mostly CUDA's.
double start_up(const Trial& trial) { return trial.seconds - trial.streaming - trial.finishing; }

/// Rates count the bytes that the stages get, so their number is given if it is not the stored one.
std::string described_data(const Findings& findings) {
  const Row& first = findings.rows.at(0);
  const double share = first.median().bytes / static_cast<double>(first.stored_bytes);
  if (std::abs(share - 1) < 0.01) return findings.data;
  return fmt::format("{}, or {} decoded", findings.data, shown_bytes(first.median().bytes));
}

std::string gpu_of(const Findings& findings) {
  const auto has_one =
      std::ranges::find_if(findings.rows, [](const Row& row) { return !row.median().gpu.empty(); });
  return has_one == findings.rows.end() ? "" : has_one->median().gpu;
}

Value::Map figures_of(const Findings& findings, const Row& row) {
  const Trial& median = row.median();
  const auto [fastest, slowest] = std::ranges::minmax(row.seconds());
  Value::Map figures{{"device", row.device},
                     {"settings", row.settings},
                     {"seconds", median.seconds},
                     {"fastest", fastest},
                     {"slowest", slowest},
                     {"spread", (slowest - fastest) / 2 / median.seconds},
                     {"speed_up", row.speed_up_over(findings.rows[0])},
                     {"rate", median.bytes / median.seconds},
                     {"streaming_rate", median.bytes / median.streaming},
                     {"start_up", start_up(median)},
                     {"streaming", median.streaming},
                     {"finishing", median.finishing},
                     {"transfer", median.transfer},
                     {"kernels", median.kernels},
                     {"gpu_share", median.gpu_share},
                     {"bottleneck", median.bottleneck},
                     {"low", end_of(row, &Interval::low)},
                     {"high", end_of(row, &Interval::high)},
                     {"differs", differs(findings, row)},
                     {"cpu_seconds", median.cpu_seconds}};
  for (const auto& [unit, rate] : own_rates(findings, findings.rows[0]))
    figures.emplace_back(unit + "_a_second",
                         (unit == "tokens" ? median.tokens : median.records) / median.seconds);
  return figures;
}

Value::Map figures_of_another(const Findings& findings, const Row& row) {
  return {{"command", row.settings},
          {"seconds", row.median().seconds},
          {"low", end_of(row, &Interval::low)},
          {"high", end_of(row, &Interval::high)},
          {"speed_up", row.speed_up_over(findings.rows[0])},
          {"differs", differs(findings, row)},
          {"cpu_seconds", row.median().cpu_seconds},
          {"runs", runs_of(row)}};
}

void write_rows(const Findings& findings, TextSink& out) {
  std::size_t width = 0;
  for (const Row& row : findings.rows) width = std::max(width, row.settings.size() + 2);
  width = width == 2 ? 0 : width;
  out << fmt::format(
      "\n  {:<{}}device  median  within  speed-up  start-up  transfer  kernels   streaming  "
      "bottleneck\n",
      "", width);
  for (const Row& row : findings.rows) {
    const Trial& median = row.median();
    out << fmt::format(
        "  {:<{}}{:<6}{:8.3f}  {:>6}  {:>8}  {:8.3f}  {:8.3f}  {:7.3f}  {:>8}/s  {}\n",
        for_terminal(row.settings), width, row.device, median.seconds, shown_margin(row),
        shown_speed_up(findings, row), start_up(median), median.transfer, median.kernels,
        shown_bytes(median.bytes / median.streaming), median.bottleneck);
  }
  for (const Row& row : findings.against) {
    out << fmt::format("  {:<{}}other {:8.3f}  {:>6}  {:>8}  {}\n", "", width, row.median().seconds,
                       shown_margin(row), shown_speed_up(findings, row),
                       for_terminal(row.settings));
  }
}

void write_other_rates(const Findings& findings, TextSink& out) {
  std::string lines;
  for (const Row& row : findings.rows) {
    std::string rates;
    for (const auto& [unit, rate] : own_rates(findings, row))
      rates += fmt::format("{}{} {}/s", rates.empty() ? "" : " and ", shown_count(rate), unit);
    if (rates.empty()) continue;
    lines += fmt::format("  {}{} does {}, for the whole process\n", row.device,
                         row.settings.empty() ? "" : " with " + for_terminal(row.settings), rates);
  }
  for (const auto& [device, gain, is_clear] : findings.overlap) {
    if (!is_clear) continue;
    lines += fmt::format("  {} streams about {:.1f} times as fast as with one chunk at a time\n",
                         device, gain);
  }
  if (!lines.empty()) out << "\n" << lines;
}

void write_comparison(const Findings& findings, TextSink& out) {
  std::map<std::string, std::size_t> equal;
  for (const auto& [device, what, difference] : findings.compared)
    equal[device] += difference.is_exact() ? 1 : 0;
  for (const auto& [device, count] : equal) {
    out << fmt::format("\n  {} against cpu: {} results, columns and outputs are identical\n",
                       device, count);
    for (const auto& [own, what, difference] : findings.compared) {
      if (own != device || difference.is_exact()) continue;
      out << fmt::format("    {} {}: relative L2 error {:.1e}\n", what,
                         difference.agrees() ? "agrees" : "DISAGREES", difference.relative_error());
      const std::span first(difference.first());
      for (const std::string& each : difference.agrees() ? first.first(1) : first)
        out << "      " << for_terminal(each) << "\n";
    }
  }
}

}  // namespace

bool Findings::devices_agree() const {
  return std::ranges::all_of(compared, &Difference::agrees, &Compared::difference);
}

void write_for_terminal(const Findings& findings, TextSink& out) {
  const std::string gpu = gpu_of(findings);
  out << fmt::format("{} on {}{}\n{} cores{}; seconds of the whole process, from {} run{}{}\n",
                     for_terminal(findings.config), described_data(findings),
                     findings.is_cold ? ", from disk" : "", usable_cores(),
                     gpu.empty() ? "" : ", " + gpu, findings.rows.at(0).trials.size(),
                     findings.rows[0].trials.size() == 1 ? "" : "s",
                     findings.kind == Kind::frames ? "; a pixel counts as a byte" : "");
  write_rows(findings, out);
  write_other_rates(findings, out);
  if (!findings.limits.empty()) out << fmt::format("\n  {:<28}{:>10}  reached\n", "limit", "rate");
  for (const Limit& limit : findings.limits)
    out << fmt::format("  {:<28}{:>8}/s  {:7.2f}\n", limit.name, shown_bytes(limit.rate),
                       limit.reached / limit.rate);
  write_comparison(findings, out);
}

Value as_value(const Findings& findings) {
  Value::List rows;
  for (const Row& row : findings.rows) {
    Value::Map figures = figures_of(findings, row);
    figures.emplace_back("runs", runs_of(row));
    rows.emplace_back(std::move(figures));
  }
  Value::List against;
  for (const Row& row : findings.against) against.emplace_back(figures_of_another(findings, row));
  const Value host = describe_host();
  Value::Map overlap;
  for (const Overlap& each : findings.overlap) overlap.emplace_back(each.device, each.gain);
  Value::List limits;
  for (const Limit& limit : findings.limits)
    limits.emplace_back(Value::Map{
        {"name", limit.name}, {"rate", limit.rate}, {"reached", limit.reached / limit.rate}});
  Value::List compared;
  for (const auto& [device, what, difference] : findings.compared) {
    compared.emplace_back(Value::Map{{"device", device},
                                     {"what", what},
                                     {"agrees", difference.agrees()},
                                     {"relative_error", difference.relative_error()},
                                     {"first_differences", Value::list_of(difference.first())}});
  }
  const std::string gpu = gpu_of(findings);
  return Value::Map{{"format", findings_format},
                    {"config", findings.config},
                    {"changes", findings.changes},
                    {"data", findings.data},
                    {"stored_bytes", findings.stored_bytes},
                    {"amount", findings.amount},
                    {"cold", findings.is_cold},
                    {"cores", usable_cores()},
                    {"gpu", gpu.empty() ? Value() : gpu},
                    {"processor", host["processor"]},
                    {"driver", host["driver"]},
                    {"version", version()},
                    {"date", host["date"]},
                    {"other_load", findings.other_load},
                    {"runs", findings.rows.at(0).trials.size()},
                    {"rows", rows},
                    {"against", against},
                    {"overlap", overlap},
                    {"limits", limits},
                    {"agree", findings.compared.empty() ? Value() : findings.devices_agree()},
                    {"compared", compared},
                    {"slowdowns", Value::list_of(findings.slowdowns)},
                    {"notes", Value::list_of(findings.notes)}};
}

std::string as_csv(const Findings& findings) {
  const Value::Map columns = figures_of(findings, findings.rows.at(0));
  std::string csv;
  const auto add_line = [&](const auto& cell_of) {
    for (const auto& [name, first] : columns) csv += cell_of(name) + ',';
    csv.back() = '\n';
  };
  const auto add_figures = [&](const Value& figures) {
    add_line([&figures](const std::string& name) -> std::string {
      const Value* const value = figures.find(name);
      if (value == nullptr || value->is_null()) return "";
      return value->is<std::string>() ? as_csv_cell(value->as<std::string>()) : shown(*value);
    });
  };
  add_line(std::identity());
  for (const Row& row : findings.rows) add_figures(figures_of(findings, row));
  for (const Row& row : findings.against) {
    Value::Map figures = figures_of_another(findings, row);
    figures.insert(figures.end(), {{"device", row.device}, {"settings", row.settings}});
    add_figures(figures);
  }
  return csv;
}

Plot as_plot(const Findings& findings) {
  const std::map<std::string, std::array<std::uint8_t, 3>> colours{{"cpu", {53, 114, 176}},
                                                                   {"cuda", {92, 158, 49}},
                                                                   {"auto", {217, 119, 6}},
                                                                   {"other", {110, 110, 110}}};
  Plot plot{
      .title = short_name(findings.config + " on " + described_data(findings), 80),
      .x_label = "",
      .y_label = findings.kind == Kind::frames ? "Gpixel/s, whole process" : "GB/s, whole process",
      .x_scale = Plot::Scale::unmarked};
  double x = 0;
  const auto add_bar = [&](const Row& row, double bytes) {
    const bool is_listed = std::ranges::count(plot.series, row.device, &Plot::Series::label) > 0;
    const auto [low, median, high] = row.interval();
    const auto rate = [bytes](double seconds) { return bytes / seconds / 1e9; };
    plot.series.push_back({is_listed ? "" : row.device,
                           Plot::Style::bars,
                           colours.at(row.device),
                           {{x - 0.45, rate(median)}, {x + 0.45, 0}}});
    if (row.trials.size() > 1) {
      for (const double end : {rate(low), rate(high)})
        plot.series.push_back({.label = "", .points = {{x - 0.1, end}, {x + 0.1, end}}});
      plot.series.push_back({.label = "", .points = {{x, rate(high)}, {x, rate(low)}}});
    }
    ++x;
  };
  for (const Row& row : findings.rows) {
    if (plot.sections.empty() || row.settings != (&row)[-1].settings)
      plot.sections.push_back({x++, short_name(row.settings, 60)});
    add_bar(row, row.median().bytes);
  }
  for (const Row& row : findings.against) {
    plot.sections.push_back({x++, short_name(row.settings, 60)});
    add_bar(row, findings.rows[0].median().bytes);
  }
  plot.series.push_back({.label = "", .points = {{0, 0}, {x, 0}}});
  return plot;
}

}  // namespace headrace::benchmarking
