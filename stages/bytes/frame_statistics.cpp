#include "stages/bytes/frame_statistics.hpp"

namespace headrace {
namespace {

constexpr const char* counts_name = "frames.npy";
constexpr const char* levels_name = "histogram.png";
constexpr const char* brightness_name = "brightness.png";

/// Of one channel of one frame.
struct FrameRow {
  InputId input;
  std::uint16_t channel;
  std::uint16_t is_still;
  std::uint64_t number;
  double seconds;
  Statistics statistics;
};

std::vector<std::string> with_statistics(std::vector<std::string> columns) {
  columns.insert(columns.end(),
                 {"mean", "deviation", "entropy", "p1", "p50", "p99", "black", "white"});
  return columns;
}

}  // namespace

TableField FrameStatistics::files_field() {
  return {"files",
          "For frames, a row for each input, over all 256 levels: `p1`, `p50` and `p99` are "
          "percentiles, and `black` and `white` are the shares at 0 and at 255.",
          with_statistics({"path", "frames"})};
}

TableField FrameStatistics::frames_field() {
  return {"frames", "With `per_frame`, the same for each frame.",
          with_statistics({"path", "frame", "seconds"})};
}

std::vector<Field> FrameStatistics::files() {
  return {{levels_name, "For frames, a plot of `counts`."},
          {brightness_name, "For frames, a plot of their mean levels, in order."},
          {counts_name,
           "With `per_frame`, the counts of each frame, in the order of the table. `int64`, as "
           "frames × bins, or frames × RGB × bins."}};
}

void FrameStatistics::State::append(const File& next) {
  if (files.empty() || files.back().input != next.input) return files.push_back(next);
  files.back().frames += next.frames;
  add_counts(files.back().counts, next.counts);
}

void FrameStatistics::State::merge(State&& later) {
  for (const File& file : later.files) append(file);
  rows.merge(std::move(later.rows));
  counts.merge(std::move(later.counts));
}

FrameStatistics::FrameStatistics(const StageSetup& setup, std::vector<Channel> channels)
    : channels_(std::move(channels)),
      bins_(setup.options["bins"].as<std::int64_t>()),
      inputs_(&setup.inputs),
      folder_(setup.folder),
      files_(&setup.table("files")),
      frames_(setup.options["per_frame"].as<bool>() ? &setup.table("frames") : nullptr) {
  for (Table* const table : {files_, frames_}) {
    if (table != nullptr) table->show(Table::Shown::first_rows);
    if (table != nullptr && channels_.size() > 1) table->add_column("channel");
  }
}

void FrameStatistics::add(State& state, const Frame& frame, const ChannelCounts& counts) const {
  state.append({.input = frame.input, .frames = 1, .counts = counts});
  if (frames_ == nullptr && folder_ == nullptr) return;
  for (std::size_t channel = 0; channel < counts.size(); ++channel) {
    const FrameRow row{frame.input,    static_cast<std::uint16_t>(channel),
                       frame.is_still, frame.number,
                       frame.seconds,  counts[channel].statistics()};
    state.rows.add(std::span(&row, 1));
    if (frames_ != nullptr && folder_ != nullptr) {
      state.counts.add<std::uint64_t>(counts[channel].in_bins(bins_));
    }
  }
}

void FrameStatistics::add_row(Table& table, Value::List cells, const Statistics& statistics,
                              std::size_t channel) const {
  const auto& [mean, deviation, entropy, p1, p50, p99, black, white] = statistics;
  cells.insert(cells.end(), {mean, deviation, entropy, p1, p50, p99, black, white});
  if (channels_.size() > 1) cells.emplace_back(channels_.at(channel).name);
  table.add(cells);
}

void FrameStatistics::commit(State& state) const {
  state.rows.drain<FrameRow>([&](std::span<const FrameRow> rows) {
    for (const FrameRow& row : rows) {
      if (row.channel == 0) {
        state.timeline.start_frame({.input = row.input,
                                    .number = row.number,
                                    .seconds = row.seconds,
                                    .is_still = row.is_still != 0},
                                   inputs_->size());
      }
      state.timeline.add_level(row.channel, row.statistics.mean);
      if (frames_ == nullptr) continue;
      add_row(*frames_, {inputs_->at(row.input).path, row.number, row.seconds}, row.statistics,
              row.channel);
    }
  });
  if (folder_ != nullptr) state.counts.commit(*folder_, counts_name);
  if (!state.files.empty()) list_files(state, state.files.size() - 1);
}

void FrameStatistics::list_files(State& state, std::size_t count) const {
  for (const State::File& file : std::span(state.files).first(count)) {
    for (std::size_t channel = 0; channel < file.counts.size(); ++channel) {
      add_row(*files_, {inputs_->at(file.input).path, file.frames},
              file.counts[channel].statistics(), channel);
    }
  }
  state.files.erase(state.files.begin(), state.files.begin() + static_cast<std::ptrdiff_t>(count));
}

void FrameStatistics::finish(State& state, const ChannelCounts& totals) const {
  commit(state);
  list_files(state, state.files.size());
  if (folder_ == nullptr) return;
  if (frames_ != nullptr) {
    std::vector<std::uint64_t> shape{state.timeline.frames(), bins_};
    if (channels_.size() > 1) shape.insert(shape.begin() + 1, channels_.size());
    state.counts.finish(*folder_, counts_name, "<i8", shape);
  }
  if (state.timeline.frames() == 0) return;
  folder_->write(levels_name, folder_->painter().png(plot_levels(totals, channels_, bins_,
                                                                 state.timeline.described())));
  folder_->write(brightness_name, folder_->painter().png(state.timeline.plot(channels_, *inputs_)));
}

}  // namespace headrace
