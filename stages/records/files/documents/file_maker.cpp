#include "stages/records/files/documents/file_maker.hpp"

#include <fmt/core.h>

#include "headrace/module/service.hpp"
#include "stages/parquet/parquet_reading.hpp"
#include "stages/records/files/documents/token_files.hpp"

namespace headrace::writing {
namespace {

/// Readers take a row group at a time. This is small enough for them to share a file out, and large
/// enough for a short footer.
constexpr std::uint64_t usual_row_group_bytes = 32 << 20;

/// Inputs that are read side by side often end together, and all their output then comes at once.
constexpr std::uint64_t most_queued_bytes = 512 << 20;

/// The first line in which two headings differ, from each of them.
std::pair<std::string, std::string> first_difference(std::string_view first,
                                                     std::string_view second) {
  constexpr std::size_t most_bytes = 200;
  const std::size_t same = std::ranges::mismatch(first, second).in1 - first.begin();
  const std::size_t start = first.substr(0, same).rfind('\n') + 1;
  const auto line_of = [start](std::string_view heading) {
    const std::string_view rest = heading.substr(start, most_bytes);
    return rest.empty() ? "nothing" : std::string(rest.substr(0, rest.find_first_of("\r\n")));
  };
  return {line_of(first), line_of(second)};
}

}  // namespace

void Progress::save(StateWriter& out) const {
  out(open.name, open.input, open.form, open.bytes, open.documents, open.slices,
      open.slices_file_bytes, open.slices_memory, open.entries, token_counts, parts, documents,
      early_ends, first_early_end);
}

void Progress::load(StateReader& in) {
  in(open.name, open.input, open.form, open.bytes, open.documents, open.slices,
     open.slices_file_bytes, open.slices_memory, open.entries, token_counts, parts, documents,
     early_ends, first_early_end);
}

FileMaker::FileMaker(const StageSetup& setup, Settings settings)
    : settings_(std::move(settings)),
      folder_(setup.folder),
      inputs_(&setup.inputs),
      has_failed_(setup.has_failed),
      names_(setup.folder, setup.inputs.size()),
      row_group_bytes_(std::min(usual_row_group_bytes, setup.memory / 4)),
      most_queued_(std::min(most_queued_bytes, setup.memory / 16)) {}

void FileMaker::add(Slice slice, Progress& progress) const {
  Progress::OpenFile& file = progress.open;
  if (slice.form.type == FileType::megatron) return add_tokens(std::move(slice), progress);
  if (settings_.part_bytes && slice.documents == 0) return;
  if (!file.name.empty() &&
      (settings_.part_bytes ? ends_part_before(slice, progress) : slice.input != file.input))
    close(progress);
  if (file.name.empty()) start(slice, progress);
  file.input = slice.input;
  file.documents += slice.documents;
  if (file.form.type != FileType::parquet) return append(std::move(slice.bytes), file);

  // An empty slice is needed only for its columns.
  if (slice.documents == 0 && (!file.slices.empty() || !file.entries.empty())) return;
  if (slice.form.compression != file.form.compression || slice.stands_alone) write_row_group(file);
  file.form.compression = slice.form.compression;
  file.slices_file_bytes += slice.file_bytes;
  file.slices_memory += std::max<std::uint64_t>(slice.plain_bytes, slice.bytes.capacity());
  file.slices.push_back(std::move(slice.bytes));
  if (file.slices_memory >= row_group_bytes_ || slice.stands_alone) write_row_group(file);
}

void FileMaker::add_tokens(Slice slice, Progress& progress) const {
  Progress::OpenFile& file = progress.open;
  const std::size_t id_bytes = id_bytes_of(slice.form);
  const std::uint64_t most = settings_.part_tokens ? *settings_.part_tokens * id_bytes
                                                   : settings_.part_bytes.value_or(INT64_MAX);
  if (!settings_.part_bytes && slice.input != file.input) close(progress);
  std::uint64_t done = 0;
  for (auto next = slice.ends.begin(); next != slice.ends.end();) {
    if (file.bytes + (*next - done) > most) close(progress);
    if (file.name.empty()) start(slice, progress);
    const std::uint64_t first = done;
    std::vector<std::int32_t> lengths;
    do {
      lengths.push_back(static_cast<std::int32_t>((*next - done) / id_bytes));
      done = *next++;
    } while (next != slice.ends.end() && file.bytes + (*next - first) <= most);
    const bool is_whole = lengths.size() == slice.ends.size();
    append(is_whole ? std::exchange(slice.bytes, {}) : slice.bytes.substr(first, done - first),
           file);
    progress.token_counts.add<std::int32_t>(lengths);
    file.documents += lengths.size();
    file.input = slice.input;
  }
}

bool FileMaker::ends_part_before(const Slice& slice, Progress& progress) const {
  const Progress::OpenFile& file = progress.open;
  if (!slice.form.shares_a_file_with(file.form)) {
    const auto [before, after] = first_difference(file.form.heading, slice.form.heading);
    if (progress.early_ends++ == 0)
      progress.first_early_end =
          fmt::format("{} has {}, so it starts {}", (*inputs_)[slice.input].path,
                      slice.form.type != file.form.type
                          ? "another format than the input before it (\"format\" gives all one)"
                          : fmt::format("other columns than {}: {} in place of {} (all inputs that "
                                        "are converted share their columns)",
                                        (*inputs_)[file.input].path, after, before),
                      OutputNames::of_part(progress.parts, slice.form));
    return true;
  }
  // A slice of Parquet has a footer like that of the part, which repeats much for each row group.
  const std::uint64_t footer =
      (slice.bytes.size() - slice.file_bytes) * (2 + file.entries.size()) / 2;
  return file.bytes + file.slices_file_bytes + footer + (slice.file_bytes / 2) >
         settings_.part_bytes;
}

void FileMaker::start(const Slice& slice, Progress& progress) const {
  Progress::OpenFile& file = progress.open;
  file.form = slice.form;
  file.name = settings_.part_bytes ? OutputNames::of_part(progress.parts++, slice.form)
                                   : names_.of_input(static_cast<InputId>(slice.input), slice.form);
  if (file.form.type == FileType::parquet) append(std::string(ParquetReading::signature), file);
  if (is_of_lines(file.form.type) && !file.form.heading.empty())
    append(compressed(file.form.heading, file.form.compression, settings_.level), file);
}

void FileMaker::append(std::string bytes, Progress::OpenFile& file) const {
  const std::uint64_t offset = std::exchange(file.bytes, file.bytes + bytes.size());
  if (!bytes.empty()) folder_->write_later(file.name, std::move(bytes), offset, most_queued_);
}

void FileMaker::write_row_group(Progress::OpenFile& file) const {
  constexpr std::size_t least_write_bytes = 64 << 10;
  if (file.slices.empty()) return;
  ParquetWriting::RowGroup group = service<ParquetWriting>().join(file.slices, file.bytes);
  std::string some;
  for (const std::string_view pages : group.pages) {
    some += pages;
    if (some.size() >= least_write_bytes) append(std::exchange(some, {}), file);
  }
  append(std::move(some), file);
  file.entries.push_back(std::move(group.entry));
  file.slices.clear();
  file.slices_file_bytes = file.slices_memory = 0;
}

void FileMaker::close(Progress& progress) const {
  Progress::OpenFile& file = progress.open;
  if (file.name.empty()) return;
  if (file.documents == 0 && has_failed_ && has_failed_(static_cast<InputId>(file.input)))
    return discard(file.input, progress);
  if (file.form.type == FileType::parquet) {
    write_row_group(file);
    append(service<ParquetWriting>().ending(file.entries), file);
  } else if (file.bytes == 0) {
    folder_->write(file.name, bytes_of(compressed("", file.form.compression, settings_.level)));
  }
  if (file.form.type == FileType::megatron)
    write_token_index(*folder_, file.name, file.form, file.documents, progress.token_counts);
  progress.documents += file.documents;
  file = {};
}

void FileMaker::discard(std::uint64_t input, Progress& progress) const {
  if (settings_.part_bytes || progress.open.name.empty() || progress.open.input != input) return;
  folder_->discard(progress.open.name);
  progress.open = {};
  progress.token_counts.drain<char>([](auto /*bytes*/) {});
}

}  // namespace headrace::writing
