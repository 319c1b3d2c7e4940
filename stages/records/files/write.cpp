#include "stages/records/files/clip_writer.hpp"
#include "stages/records/files/document_writer.hpp"
#include "stages/records/files/documents/splits.hpp"
#include "stages/records/files/frame_writer.hpp"
#include "stages/records/files/row_writer.hpp"

namespace headrace {
namespace {

std::string check_for_documents(const Value& options) {
  if (!options["format"].is_null() && !writing::Settings(options).format)
    return R"(reads documents, so its "format" must be jsonl, parquet, csv or megatron)";
  return writing::Settings::check(options);
}

std::string check_options(const Value& options, Kind kind) {
  for (const Option& option : ClipWriter::options()) {
    if (kind != Kind::shots && options[option.name] != option.fallback)
      return "reads " + name_of(kind) + ", and \"" + option.name +
             "\" is only for the clips of shots";
  }
  if (kind == Kind::frames && options["format"] == "mp4")
    return "reads frames, but makes clips only of shots; put a stage of the type shots above it";
  if (kind == Kind::documents) return check_for_documents(options);
  if (!options["columns"].is_null())
    return "reads " + name_of(kind) +
           R"(, whose files have no "columns"; list those with a stage of the type table)";
  for (const Option& option : writing::Settings::options()) {
    if (options[option.name] != option.fallback)
      return "reads " + name_of(kind) + ", and \"" + option.name + "\" is only for documents";
  }
  const Value& format = options["format"];
  if (kind == Kind::shots)
    return format.is_null() || format == "mp4" ? "" : R"(reads shots, so its "format" must be mp4)";
  const bool is_picture = format == "png" || format == "jpeg" || format == "jpg";
  if (format.is_null() || format == "npy" || (kind == Kind::rows ? format == "csv" : is_picture))
    return "";
  return kind == Kind::rows ? R"(reads rows, so its "format" must be npy or csv)"
                            : R"(reads frames, so its "format" must be png, jpeg or npy)";
}

struct WriteClips : ClipWriter {
  using ClipWriter::ClipWriter;

  static Declaration declare();
  static bool applies(const Value& /*options*/, Kind kind) { return kind == Kind::shots; }
};

struct Write {
  using Forms = std::tuple<DocumentWriter, FrameWriter, RowWriter>;
  using Variants = std::tuple<WriteClips>;

  static Declaration declare() {
    std::vector<Field> files = FrameWriter::files();
    files.push_back(ClipWriter::files());
    std::ranges::copy(RowWriter::files(), std::back_inserter(files));
    std::ranges::copy(DocumentWriter::files(), std::back_inserter(files));
    Declaration declaration{
        .type = "write",
        .summary =
            "Saves documents as they came or as JSON Lines, Parquet, CSV or token ids, frames as "
            "pictures or as one array, shots as clips, and rows as one array or as CSV.",
        .accepts = {Kind::documents, Kind::frames, Kind::rows, Kind::shots},
        .order = Order::adjacent,
        .frames = {.analyses = false, .shows = true, .squares_pixels = true},
        .reads_for = DocumentWriter::columns_read,
        .follows_selection = {Kind::documents},
        .reads_whole_records = [](const Value& options) { return options["format"] != "megatron"; },
        .ignores_text = true,
        .ignores_positions = true,
        .options = {{.name = "format",
                     .type = OptionType::choice,
                     .description =
                         "The file format. Documents take `jsonl`, `parquet`, `csv` or `megatron`, "
                         "and by default "
                         "keep that of their input. Frames take `png` (the default), `jpeg` or "
                         "`npy`, shots take `mp4`, and rows take `npy` (the default) or `csv`.",
                     .choices = {"png", "jpeg", "jpg", "npy", "csv", "jsonl", "parquet", "megatron",
                                 "mp4"}},
                    {.name = "columns",
                     .type = OptionType::expressions,
                     .description = "The values to add to each document, under their names."},
                    {.name = "quality",
                     .type = OptionType::integer,
                     .description = "The quality of JPEG files and of clips. For clips, 95 is a "
                                    "`crf` of 18, 80 is 23, and 100 is lossless.",
                     .fallback = 95,
                     .min = 1,
                     .max = 100},
                    {.name = "keep_damaged",
                     .type = OptionType::boolean,
                     .description = "Whether damaged frames are written too.",
                     .fallback = false,
                     .earlier = true}},
        .check = check_options,
        .check_inputs = writing::refuse_mixed_splits,
        .results = {{"frames", "How many frames were written.", "Frames written",
                     InReport::headline},
                    {"damaged",
                     "How many frames were left out, since the decoder had filled in part "
                     "of them or of a frame that they depend on.",
                     "Damaged frames left out"},
                    {"clips", "How many clips were written.", "Clips written", InReport::headline},
                    {"rows", "How many rows were written.", "Rows written", InReport::headline},
                    {"documents", "How many documents were written.", "Documents written",
                     InReport::headline},
                    {"parts", "With `size` or `shuffle`, how many parts the documents fill.", "",
                     InReport::left_out}},
        .tables = {FrameWriter::index_field()},
        .files = files,
        .must_write = true};
    std::ranges::copy(writing::Settings::options(),
                      std::inserter(declaration.options, declaration.options.begin() + 2));
    std::ranges::copy(ClipWriter::options(), std::back_inserter(declaration.options));
    return declaration;
  }
};

Declaration WriteClips::declare() { return declare_from(Write::declare()); }

HEADRACE_STAGE(Write);

}  // namespace
}  // namespace headrace
