#include "stages/matrix/error_list.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <ranges>

#include "kernels/video/preview.hpp"

namespace headrace::pca {
namespace {

constexpr const char* outliers_name = "top.png";
constexpr std::size_t most_in_the_picture = 36;

}  // namespace

std::vector<TableField> ErrorList::tables() {
  return {
      {"errors",
       "A row for each sample. Columns: path; frame and seconds, or row; and error, the mean "
       "square of what the components do not rebuild.",
       {}},
      {"top", "The rows of `errors` with the largest errors. They are in the results too.", {}}};
}

std::vector<Field> ErrorList::files() {
  return {{outliers_name, "For frames, a picture of the first 36 in `top`."}};
}

void ErrorList::State::merge(State&& later) {
  rows += later.rows;
  sum += later.sum;
  entries.merge(std::move(later.entries));
  const auto later_ones = top.insert(top.end(), std::move_iterator(later.top.begin()),
                                     std::move_iterator(later.top.end()));
  std::ranges::inplace_merge(top, later_ones, std::greater(),
                             [](const Outlier& each) { return each.entry.error; });
  top.resize(std::min(most, top.size()));
  for (Outlier& outlier : top | std::views::drop(most_in_the_picture))
    outlier.preview = std::vector<std::uint8_t>();
}

ErrorList::ErrorList(const StageSetup& setup)
    : rows_(setup.rows),
      most_(setup.options["top"].as<std::int64_t>()),
      lists_all_(setup.keeps_tables),
      spool_(setup.spool),
      errors_(&setup.table("errors")),
      top_(&setup.table("top")),
      folder_(setup.folder) {
  if (rows_.frames && folder_ != nullptr) preview_size_ = kernels::preview_size(*rows_.frames);
  top_->show(Table::Shown::whole);
  for (Table* const table : {errors_, top_}) {
    table->add_column("path");
    table->add_column(rows_.starts ? "row" : "frame");
    if (rows_.frames) table->add_column("seconds");
    table->add_column("error");
  }
}

void ErrorList::add(State& state, const Chunk& chunk, std::span<const double> errors,
                    const std::function<void(std::size_t, const Canvas&)>& draw) const {
  const auto entry_of = [&](std::size_t row) {
    const auto [input, number] = rows_.place(chunk, row);
    return Entry{input, number, rows_.frames ? chunk.frames[row].seconds : 0, errors[row]};
  };
  std::vector<std::size_t> large;
  for (std::size_t row = 0; row < errors.size(); ++row) {
    if (!std::isfinite(errors[row])) {
      throw std::runtime_error(
          fmt::format("{} has a NaN, an infinity or a number too large for float32; drop such "
                      "rows, or clean them with numpy.nan_to_num",
                      rows_.name(chunk, row)));
    }
    if (errors[row] > least_.load(std::memory_order_relaxed)) large.push_back(row);
    if (!lists_all_) continue;
    const Entry entry = entry_of(row);
    state.entries.add(std::span(&entry, 1));
  }
  state.rows += errors.size();
  state.sum += std::reduce(errors.begin(), errors.end());

  const std::span top = std::span(large).first(std::min(most_, large.size()));
  std::ranges::partial_sort(large, large.begin() + std::ssize(top), {},
                            [&](std::size_t row) { return std::pair(-errors[row], row); });
  for (const std::size_t row : top) {
    Outlier& outlier = state.top.emplace_back(Outlier{entry_of(row)});
    if (preview_size_.pixels() == 0 || state.top.size() > most_in_the_picture) continue;
    outlier.preview.resize(3 * preview_size_.pixels());
    draw(row, Canvas::packed(outlier.preview.data(), preview_size_, 3));
  }
}

void ErrorList::commit(State& state) const {
  state.entries.drain<Entry>([this](std::span<const Entry> entries) {
    for (const Entry& entry : entries) errors_->add(cells_of(entry));
  });
  if (state.top.size() == most_) least_ = state.top.back().entry.error;
}

Report ErrorList::report(State& state) const {
  commit(state);
  for (const Outlier& outlier : state.top) top_->add(cells_of(outlier.entry));
  if (preview_size_.pixels() > 0) draw_sheet(state.top);
  Report report{.values = {{"rows", state.rows}, {"mean_error", {}}}};
  if (state.rows > 0) report.values.back().second = state.sum / static_cast<double>(state.rows);
  return report;
}

Value::List ErrorList::cells_of(const Entry& entry) const {
  const std::string& path = rows_.inputs->at(entry.input).path;
  if (rows_.frames) return {path, entry.number, entry.seconds, entry.error};
  return {path, entry.number, entry.error};
}

void ErrorList::draw_sheet(const std::vector<Outlier>& top) const {
  Sheet sheet{.title = "The frames that the model explains least, with their errors"};
  for (const auto& [entry, preview] : top | std::views::take(most_in_the_picture)) {
    StateReader::require(preview.size() == 3 * preview_size_.pixels());
    const std::string& path = rows_.inputs->at(entry.input).path;
    sheet.tiles.push_back(
        {Plane::packed(preview.data(), preview_size_, 3),
         fmt::format("{} #{}: {:.5g}", short_name(path.substr(path.rfind('/') + 1), 24),
                     entry.number, entry.error)});
  }
  folder_->write(outliers_name, folder_->painter().png(sheet));
}

}  // namespace headrace::pca
