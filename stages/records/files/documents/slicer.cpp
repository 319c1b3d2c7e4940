#include "stages/records/files/documents/slicer.hpp"

#include "headrace/module/service.hpp"
#include "stages/records/files/documents/json_columns.hpp"
#include "stages/records/files/documents/token_files.hpp"
#include "stages/text/jsonl/json_records.hpp"
#include "stages/text/values/csv_cells.hpp"
#include "stages/text/values/file_names.hpp"

namespace headrace::writing {
namespace {

using Saved = RecordFormat::Saved;

FileType type_of(const Segment& segment) {
  if (segment.format == nullptr) return FileType::text;
  if (segment.format->saved_as() == Saved::parquet) return FileType::parquet;
  if (segment.format->saved_as() == Saved::tsv) return FileType::tsv;
  return segment.format->saved_as() == Saved::csv ? FileType::csv : FileType::jsonl;
}

}  // namespace

void Findings::merge(const Findings& later) {
  records.merge(later.records);
  changes.merge(later.changes);
  guarded_texts += later.guarded_texts;
  mended_texts += later.mended_texts;
}

Slicer::Slicer(const StageSetup& setup, Settings settings)
    : settings_(std::move(settings)),
      text_key_(setup.schema.text_key.empty() ? "text" : setup.schema.text_key),
      compression_of_parts_(name_of(FileName(setup.inputs.at(0).path).compression)),
      added_(setup.expressions("columns")) {
  if (settings_.format == FileType::megatron) {
    tokens_ = setup.column("tokens");
    return;
  }
  for (NamedExpression& added : added_) {
    const std::string rest =
        added.name.substr(added.name.starts_with(own_key_prefix) ? own_key_prefix.size() : 0);
    if (rest == "reason" || Schema::of(Kind::documents).find(rest) != nullptr) added.name = rest;
  }
  for (const Schema::Entry& column : setup.schema.columns) {
    if (std::ranges::count(added_, column.key, &NamedExpression::name) == 0)
      changed_.push_back({column.key, setup.column(column.name), column.type});
  }
  for (const Changed& changed : changed_) blank_changes_.push_back({changed.key, {}});
  for (const NamedExpression& added : added_)
    blank_changes_.push_back({added.name, {}, /*adds_key=*/true});
}

// The segments of one input are taken together, since small slices compress badly.
void Slicer::slice(const Chunk& chunk, SliceQueue& slices, Findings& findings) const {
  for (auto first = chunk.segments.begin(), last = first; first != chunk.segments.end();
       first = ++last) {
    while (last + 1 != chunk.segments.end() && last[1].input == first->input) ++last;
    const Form form = form_for(*first);
    Selection left =
        chunk.selection.between(first->first_document, last->first_document + last->documents);
    do {
      const Selection some = left.part(0, count_for_a_slice({chunk, *first, left}, form.type));
      left = left.part(some.size(), SIZE_MAX);
      Slice slice = slice_of({chunk, *first, some}, form, findings);
      slice.is_spoilt = last->is_spoilt;
      slices.add(std::move(slice));
    } while (!left.empty());
  }
}

Slice Slicer::slice_of(const Records& records, const Form& form, Findings& findings) const {
  const Segment& segment = records.segment;
  // An archive has checksums of its own.
  const bool has_checksum =
      segment.compression != Compression::none ||
      (segment.format != nullptr && segment.format->saved_as() == Saved::renamed_json_lines);
  Slice slice{.input = segment.input,
              .documents = records.live.size(),
              .form = form,
              .may_be_spoilt = has_checksum};
  if (tokens_) {
    take_tokens(*tokens_, records, slice);
  } else if (form.type == FileType::parquet && type_of(segment) == form.type) {
    encode_rows(records, slice, findings);
  } else if (type_of(segment) == form.type) {
    slice.take_lines(own_lines(records, slice, findings), settings_.level);
  } else if (form.type == FileType::jsonl) {
    slice.take_lines(json_lines(records, slice, findings), settings_.level);
  } else {
    const std::string lines = json_lines(records, slice, findings);
    add_records(lines, findings.records);
    note_vectors(records, findings.records);
    slice.keep_open(lines);
  }
  return slice;
}

Form Slicer::form_for(const Segment& segment) const {
  const FileType own = type_of(segment);
  // Plain text has no place for columns, and in a part nothing would show where a document ends.
  const bool needs_keys = own == FileType::text && (settings_.part_bytes || !added_.empty());
  Form form{.type = settings_.format.value_or(needs_keys ? FileType::jsonl : own)};
  form.compression = settings_.part_bytes ? compression_of_parts_ : name_of(segment.compression);
  if (form.type == FileType::parquet) {
    form.compression = own == form.type ? service<ParquetWriting>().codec_of(*segment.format) : "";
    if (form.compression.empty() || form.compression == "lzo") form.compression = "zstd";
  }
  if (form.type == FileType::megatron) form.compression = "none";
  form.compression = settings_.compression.value_or(form.compression);
  require_compression(form.type, form.compression);
  form.has_other_type =
      form.type != own ||
      (segment.format != nullptr && segment.format->saved_as() == Saved::renamed_json_lines);
  form.has_other_compression =
      form.type != FileType::parquet && form.compression != name_of(segment.compression);
  if (settings_.shuffle) form.later_compression = std::exchange(form.compression, "none");
  return form;
}

std::size_t Slicer::count_for_a_slice(const Records& records, FileType type) const {
  const bool has_columns = type == FileType::parquet || type == FileType::csv;
  const std::size_t most = std::min(records.live.size(), has_columns ? Slice::most_rows : SIZE_MAX);
  if (!settings_.part_bytes || settings_.shuffle || type == FileType::megatron) return most;
  const bool is_parquet = type_of(records.segment) == FileType::parquet;
  const RecordFormat* batch = nullptr;
  std::uint64_t least_row = 0;
  // JSON spells the keys again in each record.
  const std::uint64_t for_keys = type == type_of(records.segment) ? 0 : 32;
  std::uint64_t bytes = 0;
  for (std::size_t count = 0; count < most; ++count) {
    const Document& document = records.chunk.documents[records.live[count]];
    const RecordFormat* const format = records.chunk.segment_of(records.live[count]).format;
    if (is_parquet && std::exchange(batch, format) != format)
      least_row = service<ParquetWriting>().row_bytes_of(*format);
    bytes += for_keys + std::max<std::uint64_t>({least_row, document.size, document.record_size});
    if (bytes > *settings_.part_bytes / Slice::least_in_a_part)
      return std::max<std::size_t>(1, count);
  }
  return most;
}

void Slicer::for_each(const Records& records,
                      const std::function<void(std::uint32_t, Bytes, Changes)>& take) const {
  std::vector<RecordFormat::Change> changes = blank_changes_;
  for_each_row(added_, records.chunk, records.live,
               [&](std::uint32_t record, std::span<const Cell> cells) {
                 for (std::size_t i = 0; i < changed_.size(); ++i)
                   changes[i].value = changed_[i].column(records.chunk, record);
                 for (std::size_t i = 0; i < cells.size(); ++i)
                   changes[changed_.size() + i].value = cells[i];
                 const Document& document = records.chunk.documents[record];
                 if (records.segment.format != nullptr && document.record_size == 0)
                   throw std::runtime_error(
                       "a stage has rewritten a text that is made of several values, so the record "
                       "has no place "
                       R"(for it; give "field" one key)");
                 take(record, {document.record, document.record_size}, changes);
               });
}

std::string Slicer::own_lines(const Records& records, Slice& slice, Findings& findings) const {
  const RecordFormat* const format = records.segment.format;
  if (format != nullptr) slice.form.heading = format->heading(blank_changes_);
  std::size_t size = 0;
  for (const std::uint32_t record : records.live)
    size += records.chunk.documents[record].record_size;
  std::string lines;
  lines.reserve(size);
  const bool guards = (slice.form.type == FileType::csv || slice.form.type == FileType::tsv) &&
                      settings_.guards_formulas;
  for_each(records, [&](std::uint32_t /*index*/, Bytes record, Changes changes) {
    if (format == nullptr || changes.empty()) {
      lines += as_string(record);
    } else {
      std::vector<RecordFormat::Change> own(changes.begin(), changes.end());
      std::deque<std::string> room;
      for (RecordFormat::Change& change : own) {
        if (!guards || !change.adds_key || !csv::needs_a_guard(change.value)) continue;
        change.value = room.emplace_back("'").append(change.value.text());
        ++findings.guarded_texts;
      }
      lines += format->with_values(record, own);
    }
    if (settings_.part_bytes && !lines.ends_with('\n')) lines += '\n';
    slice.end_record(lines);
  });
  return lines;
}

std::string Slicer::json_lines(const Records& records, Slice& slice, Findings& findings) const {
  const bool is_csv =
      type_of(records.segment) == FileType::csv || type_of(records.segment) == FileType::tsv;
  std::string lines;
  for_each(records, [&](std::uint32_t index, Bytes record, Changes changes) {
    const std::string_view text = as_string(records.chunk.text_of(index));
    std::string json = "{";
    if (records.segment.format != nullptr) {
      json = records.chunk.segment_of(index).format->as_json(record);
    } else {
      findings.mended_texts += simdjson::validate_utf8(text) ? 0 : 1;
      jsonl::append_key(text_key_, json);
      (json += jsonl::as_json(text)) += "}\n";
    }
    lines += changes.empty() ? json : jsonl::changed_json(json, changes, /*ignores_case=*/is_csv);
    if (slice.form.type == FileType::jsonl) slice.end_record(lines);
  });
  return lines;
}

void Slicer::take_tokens(const ColumnReader& tokens, const Records& records, Slice& slice) const {
  std::size_t size = 0;
  for (const std::uint32_t record : records.live)
    size += tokens(records.chunk, record).text().size();
  std::string ids;
  ids.reserve(size);
  for (const std::uint32_t record : records.live) {
    const Cell cell = tokens(records.chunk, record);
    if (!cell.is_ids())
      throw std::runtime_error(
          R"(its column "tokens" is not that of a stage of the type tokenize)");
    slice.form.heading = cell.type() == Cell::Type::ids16 ? narrow_ids : wide_ids;
    slice.end_record(ids += cell.text());
  }
  slice.take_lines(std::move(ids), settings_.level);
}

void Slicer::note_vectors(const Records& records, jsonl::ValueShape& shape) const {
  const auto is_a_list = [&shape](const RecordFormat::Change& change) {
    const std::size_t place = shape.place_of(change.key, 0);
    return place < shape.keys().size() &&
           shape.keys()[place].shape.type() == jsonl::ValueShape::Type::list;
  };
  if (std::ranges::none_of(blank_changes_, is_a_list)) return;
  for_each(records, [&](std::uint32_t /*index*/, Bytes /*record*/, Changes changes) {
    for (const RecordFormat::Change& change : changes) {
      if (change.value.is_vector() && is_a_list(change))
        shape.at(change.key).add_vector(change.value.type() == Cell::Type::floats);
    }
  });
}

void Slicer::encode_rows(const Records& records, Slice& slice, Findings& findings) const {
  const auto& parquet = service<ParquetWriting>();
  const RecordFormat& format = *records.segment.format;
  std::vector<std::size_t> applied;
  jsonl::ValueShape shape;
  bool knows_types = true;
  for (std::size_t i = 0; i < blank_changes_.size(); ++i) {
    const RecordFormat::Change& change = blank_changes_[i];
    if (!change.adds_key && !parquet.has_key(format, change.key)) continue;
    applied.push_back(i);
    jsonl::ValueShape& own = shape.at(change.key) = jsonl::ValueShape::of(
        change.adds_key ? added_[i - changed_.size()].type : changed_[i].type);
    knows_types &= own.type() != jsonl::ValueShape::Type::null;
  }
  std::vector<ParquetWriting::Row> rows;
  std::string lines;
  for_each(records, [&](std::uint32_t index, Bytes record, Changes changes) {
    rows.push_back({records.chunk.segment_of(index).format, record});
    if (applied.empty()) return;
    lines += '{';
    for (const std::size_t i : applied) {
      jsonl::append_key(changes[i].key, lines);
      lines += jsonl::as_json(changes[i].value);
    }
    lines += "}\n";
  });
  if (knows_types)
    return slice.take(parquet.encode(format, rows, values_of(lines, shape),
                                     {slice.form.compression, settings_.level}));
  slice.take(parquet.encode(format, rows, values_of("", {}), {"zstd", 1}));
  add_records(lines, shape);
  note_vectors(records, shape);
  findings.changes.merge(shape);
  for (const auto& key : shape.keys()) slice.open_keys.push_back(key.name);
  slice.keep_open(lines);
}

}  // namespace headrace::writing
