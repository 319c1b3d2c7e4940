#include "stages/bytes/frame_tables.hpp"

#include <array>

namespace headrace {
namespace {

using Statistics = std::array<double, 8>;
/// The input, the frame's number and its time come first.
constexpr std::size_t numbers_per_frame = 3 + std::tuple_size_v<Statistics>;

Statistics statistics_of(const ByteCounts& gray) {
  const auto percentile = [&gray](int percent) {
    return static_cast<double>(gray.percentile(percent));
  };
  return {gray.mean(),    gray.deviation(), entropy_of(gray.of), percentile(1),
          percentile(50), percentile(99),   gray.share_of(0),    gray.share_of(255)};
}

std::int64_t whole(double number) { return static_cast<std::int64_t>(number); }

Value::List with_statistics(Value::List cells, std::span<const double> s) {
  cells.insert(cells.end(), {s[0], s[1], s[2], whole(s[3]), whole(s[4]), whole(s[5]), s[6], s[7]});
  return cells;
}

}  // namespace

void FrameTables::Pending::append(const File& next) {
  if (files.empty() || files.back().input != next.input) return files.push_back(next);
  files.back().frames += next.frames;
  files.back().counts.add(next.counts.of);
}

void FrameTables::Pending::merge(Pending&& later) {
  for (const File& file : later.files) append(file);
  frames.insert(frames.end(), later.frames.begin(), later.frames.end());
}

FrameTables::FrameTables(const StageSetup& setup, bool per_frame)
    : inputs_(&setup.inputs),
      files_(&setup.table("files")),
      frames_(per_frame ? &setup.table("frames") : nullptr) {
  files_->show(Table::Shown::first_rows);
  if (per_frame) frames_->show(Table::Shown::first_rows);
}

void FrameTables::add(Pending& pending, const Frame& frame, const ByteCounts& gray) const {
  pending.append({.input = frame.input, .frames = 1, .counts = gray});
  if (frames_ == nullptr) return;
  const Statistics statistics = statistics_of(gray);
  pending.frames.insert(pending.frames.end(), {static_cast<double>(frame.input),
                                               static_cast<double>(frame.number), frame.seconds});
  pending.frames.insert(pending.frames.end(), statistics.begin(), statistics.end());
}

void FrameTables::write(Pending& pending, bool at_end) const {
  for (std::span rest(pending.frames); !rest.empty(); rest = rest.subspan(numbers_per_frame)) {
    frames_->add(with_statistics({inputs_->at(whole(rest[0])).path, whole(rest[1]), rest[2]},
                                 rest.subspan(3)));
  }
  pending.frames.clear();

  const auto end = pending.files.end() - (at_end || pending.files.empty() ? 0 : 1);
  for (const Pending::File& file : std::span(pending.files.begin(), end)) {
    files_->add(
        with_statistics({inputs_->at(file.input).path, file.frames}, statistics_of(file.counts)));
  }
  pending.files.erase(pending.files.begin(), end);
}

}  // namespace headrace
