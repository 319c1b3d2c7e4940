#include "stages/records/files/document_writer.hpp"

#include <fmt/format.h>

#include "stages/records/files/documents/closing.hpp"
#include "stages/records/files/first_version.hpp"

namespace headrace {
namespace {

using writing::FileType;
using writing::Slice;

/// Slices that stay in memory spare the serial reduction a trip to the disk, but every checkpoint
/// must copy them, at about a second for this many bytes.
constexpr std::uint64_t most_fresh_bytes = 1 << 30;

/// Spark and Hive keep a column in the names of folders, such as `lang=en`, which parts do not
/// have.
std::string note_on_partitions(const StageSetup& setup) {
  const std::string mirror = setup.folder->mirror(0);
  const std::size_t sign = mirror.substr(0, mirror.rfind('/') + 1).find('=');
  if (sign == std::string::npos) return "";
  const std::size_t start = mirror.rfind('/', sign) + 1;
  const std::string name = mirror.substr(start, sign - start);
  const Value& added = setup.options["columns"];
  if (!added.is_null() && added.find(name) != nullptr) return "";
  return fmt::format(
      R"y(put the folders {0}=... into the same parts; to keep that column, set columns: {{{0}: "replace(path, '.*{0}=([^/]*).*', '\\1')"}})y",
      name);
}

std::string counted(std::uint64_t count, const std::string& thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

}  // namespace

std::vector<Field> DocumentWriter::files() {
  return {
      {"*",
       "For documents, the file `PATH` has the records of one input. It gets other endings if its "
       "format or its compression is another than the input's. Token ids are a pair of files, "
       "`.bin` and `.idx`.",
       "These are the saved documents."},
      {"part-*",
       "With `size` or `shuffle`, the documents of all inputs, as `part-00000.parquet` and so "
       "on.",
       "These are the saved documents."}};
}

std::vector<ColumnField> DocumentWriter::columns_read(const Value& options, const Schema& input) {
  if (input.kind != Kind::documents) return {};
  if (options["format"] == "megatron") {
    if (input.find("tokens") == nullptr)
      throw UsageError(
          "has the format megatron, which needs a stage of the type tokenize above it");
    if (input.find("text")->slot > input.find("tokens")->slot)
      throw UsageError(
          "would save the tokens of a text that a later stage has changed; move the stage of the "
          "type tokenize below that one");
    return {{"tokens", ColumnType::list}};
  }
  if (input.has_keys && input.has_new_text && input.text_key.empty())
    throw UsageError(
        R"(cannot save a new text, since "field" joins several values; compute each plain key by its own name, leave c4 out of the rules of quality, or save the joined text with a table, since values in lists cannot be rewritten)");
  std::vector<ColumnField> changed;
  for (const Schema::Entry& column : input.columns) {
    if (column.key.find("[]") != std::string::npos)
      throw UsageError("cannot save " + column.name +
                       ", since values in lists cannot be rewritten");
    if (!column.key.empty() && !column.built_in) changed.push_back({column.name});
  }
  return changed;
}

DocumentWriter::DocumentWriter(const StageSetup& setup)
    : settings_(setup.options),
      slicer_(setup, settings_),
      files_(setup, settings_),
      shuffle_(setup, settings_),
      spool_(setup.spool),
      for_fresh_slices_(std::min(setup.memory / 4, most_fresh_bytes)),
      for_waiting_slices_(std::min<std::uint64_t>(setup.memory / 32, 64 << 20)),
      folder_(setup.folder),
      inputs_(setup.inputs.size()),
      stretch_(setup.stretch),
      is_shard_(setup.is_shard),
      note_on_partitions_(settings_.part_bytes ? note_on_partitions(setup) : ""),
      bytes_to_close_at_once_(
          std::min<std::uint64_t>(setup.memory / 16, setup.threads * (8 << 20))) {}

// update() holds a chunk's records, their encoded form and its compressed copy.
std::size_t DocumentWriter::working_bytes(std::size_t input_bytes) const {
  const std::size_t for_the_search_of_zstd = settings_.level > 6 ? 18 : 0;
  return (3 + for_the_search_of_zstd) * input_bytes;
}

void DocumentWriter::State::load(StateReader& in) {
  if (in.version() == 1) return load_own_part(in, Kind::documents, [&] { load_version_1(in); });
  in(fresh, waiting, waits_to_the_end, waiting_input, spoilt, findings, progress);
}

// Only the state of a shard has been committed before it is merged, and it has no open file.
void DocumentWriter::State::merge(State&& later) {
  fresh.merge(std::move(later.fresh));
  waiting.merge(std::move(later.waiting));
  waits_to_the_end |= later.waits_to_the_end;
  spoilt.insert(spoilt.end(), later.spoilt.begin(), later.spoilt.end());
  findings.merge(later.findings);
  progress.documents += later.progress.documents;
}

void DocumentWriter::commit(State& state) const {
  state.fresh.drain([&](Slice slice) { place(std::move(slice), state); });
}

void DocumentWriter::place(Slice slice, State& state) const {
  StateReader::require(slice.input < inputs_);
  const bool was_spoilt = !state.spoilt.empty() && state.spoilt.back() == slice.input;
  if (slice.is_spoilt && !was_spoilt) state.spoilt.push_back(slice.input);
  if (slice.is_spoilt || was_spoilt) return files_.discard(slice.input, state.progress);

  const bool has_parts = settings_.part_bytes.has_value();
  if (has_parts && !state.waits_to_the_end && slice.input != state.waiting_input)
    place_the_waiting(state);
  state.waiting_input = slice.input;

  const bool shares_a_footer =
      !is_of_lines(slice.form.type) && !stretch_.has_all_of(static_cast<InputId>(slice.input));
  const bool is_left_to_the_merge = is_shard_ && (has_parts || shares_a_footer);
  const bool awaits_its_types = slice.is_open;
  const bool awaits_its_checksum = has_parts && slice.may_be_spoilt;
  const bool follows_a_waiting_one = has_parts && state.waits_to_the_end;
  const bool awaits_the_end = is_left_to_the_merge || awaits_its_types || settings_.shuffle;
  state.waits_to_the_end |= awaits_the_end;
  if (awaits_the_end || awaits_its_checksum || follows_a_waiting_one)
    return state.waiting.add(std::move(slice));
  files_.add(std::move(slice), state.progress);
}

void DocumentWriter::drain_the_waiting(State& state,
                                       const std::function<void(std::vector<Slice>)>& take) const {
  constexpr std::uint64_t most_joined_ever = 1 << 20;
  const std::uint64_t most_joined =
      std::min(most_joined_ever, settings_.part_bytes.value_or(0) / (2 * Slice::least_in_a_part));
  const std::uint64_t columns = state.findings.records.leaves();
  std::vector<Slice> some;
  std::uint64_t bytes = 0;
  state.waiting.drain([&](Slice slice) {
    if (std::ranges::count(state.spoilt, slice.input) > 0) return;
    // A key that a record lacks still takes room in its column.
    bytes += sizeof slice + slice.plain_bytes + (slice.documents * columns);
    if (most_joined == 0 || some.empty() || !join_open_records(some.back(), slice, most_joined))
      some.push_back(std::move(slice));
    if (bytes < bytes_to_close_at_once_) return;
    take(std::exchange(some, {}));
    bytes = 0;
  });
  if (!some.empty()) take(std::move(some));
}

void DocumentWriter::find_the_columns_again(State& state) const {
  jsonl::ValueShape shape;
  writing::SliceQueue sound(spool_, for_waiting_slices_);
  drain_the_waiting(state, [&](std::vector<Slice> some) {
    writing::add_open_records(some, shape);
    for (Slice& slice : some) sound.add(std::move(slice));
  });
  state.waiting.merge(std::move(sound));
  writing::copy_narrow_vectors(state.findings.records, shape);
  state.findings.records = std::move(shape);
}

void DocumentWriter::place_the_waiting(State& state) const {
  writing::Shuffle shuffle(shuffle_);
  const auto put = [&](Slice slice) { files_.add(std::move(slice), state.progress); };
  drain_the_waiting(state, [&](std::vector<Slice> some) {
    std::atomic<std::uint64_t> guarded = 0;
    in_parallel(some.size(), [&](std::size_t index) {
      if (some[index].is_open) guarded += close_slice(some[index], state.findings, settings_);
    });
    state.findings.guarded_texts += guarded;
    for (Slice& slice : some)
      settings_.shuffle ? shuffle.add(std::move(slice)) : put(std::move(slice));
  });
  shuffle.finish(put);
}

Report DocumentWriter::report(State& state) const {
  commit(state);
  if (!is_shard_ && !state.spoilt.empty() && !state.findings.records.keys().empty())
    find_the_columns_again(state);
  // Even with no record, a file needs a column.
  if (!is_shard_ && state.findings.records.keys().empty())
    state.findings.records.at(slicer_.text_key()) = jsonl::ValueShape::of(ColumnType::text);
  if (!is_shard_) place_the_waiting(state);
  files_.close(state.progress);
  folder_->wait();
  Report report{.values = {{"documents", state.progress.documents}}, .notes = notes_on(state)};
  if (settings_.part_bytes) report.values.emplace_back("parts", state.progress.parts);
  return report;
}

std::vector<std::string> DocumentWriter::notes_on(const State& state) const {
  constexpr std::size_t most_paths = 10;
  std::vector<std::string> notes;
  if (!state.spoilt.empty())
    notes.push_back(
        fmt::format("kept no output for {} of the inputs, which are corrupt", state.spoilt.size()));
  if (state.progress.documents == 0) notes.emplace_back("wrote no documents");
  if (!note_on_partitions_.empty()) notes.push_back(note_on_partitions_);
  if (state.progress.early_ends > 0)
    notes.push_back(fmt::format("ended {} early: {}", counted(state.progress.early_ends, "part"),
                                state.progress.first_early_end));
  std::vector<std::string> mixed = state.findings.changes.mixed_paths();
  if (settings_.format == FileType::parquet)
    std::ranges::move(state.findings.records.mixed_paths(), std::back_inserter(mixed));
  if (!mixed.empty())
    notes.push_back(
        fmt::format("saved {}{} as text, since no other type holds all the values there",
                    fmt::join(std::span(mixed).first(std::min(mixed.size(), most_paths)), ", "),
                    mixed.size() > most_paths ? " and others" : ""));
  if (state.findings.guarded_texts > 0)
    notes.push_back(
        fmt::format("put a ' in front of {} that a spreadsheet could take for a formula; "
                    "guard_formulas: false leaves them as they are",
                    counted(state.findings.guarded_texts, "text")));
  if (state.findings.mended_texts > 0)
    notes.push_back(
        fmt::format("put U+FFFD for the bytes that are not UTF-8 in {}; see source.encoding",
                    counted(state.findings.mended_texts, "document")));
  return notes;
}

}  // namespace headrace
