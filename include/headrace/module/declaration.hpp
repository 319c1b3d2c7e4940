// What a source or a stage says about itself. Validation, `headrace stages`, the JSON Schema and
// the reference page are all made from this.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "headrace/data/schema.hpp"
#include "headrace/value.hpp"

namespace headrace {

enum class OptionType : std::uint8_t {
  boolean,
  integer,
  number,
  size,      ///< A number of bytes, written as `65536` or `64KiB`. Read as an integer.
  duration,  ///< Such as `90`, `90s` or `2min`, or one of `choices`. Read as a number of seconds.
  text,
  choice,          ///< One of `choices`.
  path,            ///< Made relative to the working directory when the config is loaded.
  path_or_number,  ///< Read as an integer or a number if it is one, and otherwise as a path.
  path_or_texts,   ///< A list of texts, or else a path.
  paths,           ///< A list of paths. One path stands for a list of one.
  text_or_texts,   ///< A list of texts, or else one text.
  texts,           ///< A list of texts. One text stands for a list of one.
  integers,        ///< A list of whole numbers, or one text of them with commas between.
  code,            ///< `FILE:NAME`, such as `scores.py:rate`. FILE is a path, or is in <brackets>.
  expressions,     ///< An expression, a list of them, or a map that names each. Read as a map.
};

struct Option {
  std::string name;
  OptionType type = OptionType::text;
  std::string description;
  /// The value when the config gives none. It may be null.
  Value fallback = {};
  bool required = false;
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
  /// The words that the option allows. For a path option, these words are kept as they are, and are
  /// not taken for paths.
  std::vector<std::string> choices = {};
  /// A further test. It returns what is wrong with the value, to follow the option's name, or "".
  std::string (*check)(const Value&) = nullptr;
  /// Set this if the option is new, and its default differs from how earlier releases behaved. It
  /// is the value that gives the earlier behaviour, and with which the checkpoints of those
  /// releases can also be resumed.
  Value earlier = {};
  /// Whether the option sets only how the work is done, so that a resumed run may change it.
  bool is_a_tuning = false;
  /// If the option names a folder, these are the endings of the files in it that the stage reads.
  /// With none, it reads every file below the folder.
  std::vector<std::string> endings_read = {".npy", ".json"};
  /// What an option of the type `size` may count in place of bytes, such as "tokens". A value such
  /// as `2M tokens` is read as the text "2000000 tokens".
  std::string unit = {};

  // The next three members apply only to options of the type `expressions`.
  /// The type that each expression must give.
  ColumnType gives = ColumnType::any;
  /// Whether each expression becomes a column that the stage adds. An expression whose column
  /// nothing reads is not compiled.
  bool names_columns = false;
  /// Whether the stage keeps a LineCount. The bare expression `line` is then not compiled.
  bool counts_lines = false;
};

/// How much a stage needs to know about the order of its chunks.
enum class Order : std::uint8_t {
  /// A state sees any chunks in any order, and states are merged in any order.
  none,
  /// Each chunk gets a new state, and a state is only merged with the one that follows it.
  adjacent,
  /// Each piece gets a new state, which sees its chunks in order and is then merged into that of
  /// all the pieces before it. The pieces depend on the inputs alone, and so does the grouping.
  piece,
  /// One state sees every chunk, in input order.
  total,
};

/// Where report.html shows a result or a file.
enum class InReport : std::uint8_t {
  in_its_section,
  /// The result is one of the few figures at the top of the page.
  headline,
  /// The page says the same in another way, as its funnel does for what a stage kept.
  left_out,
};

struct Field {
  std::string name;
  std::string description;
  /// What report.html calls the field. Without a label, it shows the name and the description.
  std::string label = {};
  InReport in_report = InReport::in_its_section;
};

struct TableField {
  std::string name;
  std::string description;
  std::vector<std::string> columns;
  /// For a table that a stage has gained: the first `state_format` whose checkpoints have it.
  std::uint32_t first_format = 1;
};

/// What a stage does with frames. The source, and the transforms above the stage, make only that.
struct FrameUse {
  /// The stage reads the frames' gray, or their RGB if an `rgb` stage is upstream.
  bool analyses = true;
  /// The stage puts the frames in its files: in colour, unless a `gray` stage is upstream.
  bool shows = false;
  /// The stage reads the frames' RGB, with or without an output folder, unless a `gray` stage is
  /// upstream.
  bool needs_colour = false;
  /// The colour format that a transform emits. A transform that sets none passes on the format that
  /// it is given.
  std::optional<Colour> makes = {};
  /// Whether a transform reads the frames' gray even if no stage below it does.
  bool always_reads_gray = false;
  /// Whether the stage makes the pixels of anamorphic frames square. If it is a transform, its
  /// output_size() is given the size in which they are shown.
  bool squares_pixels = false;
  /// Whether the stage's result depends on Frame::is_damaged. The source then uses no decoder that
  /// sees less damage than another.
  bool finds_damage = false;
  /// Whether the stage calls Chunk::frame_before, whichever of its columns are read. It must follow
  /// the selection or annotate.
  bool needs_frame_before = false;
};

/// What a source of frames does for SourceSetup::needs_frame_before.
enum class FrameBefore : std::uint8_t {
  not_given,
  given,
  /// Each input has just one frame.
  does_not_exist,
};

/// The seconds that it takes to get something ready on a GPU, and to take it down again.
struct GpuCost {
  double start = 0;
  double end = 0;
};

/// What a source says of the decoders that a GPU has for its inputs.
struct GpuDecoders {
  /// The name of the decoders in messages.
  std::string name = {};
  GpuCost cost = {};
  /// How many pieces a GPU is taken to decode at full speed, until it has been measured.
  std::size_t pieces_at_once = 1;
  /// The fewest jobs (chunks in flight) that a GPU must be given, since each decoder holds one job
  /// however few threads there are.
  std::size_t least_jobs = 0;
};

/// How the records of a stage are put into batches, which go to the run's BatchHandler.
struct Batching {
  /// The size of a batch. A batch is smaller only at the end of the inputs, or if the chunks that
  /// would fill it do not fit in the stage's memory.
  std::size_t records = 1;
  /// How many batches the handler works on at once.
  std::size_t at_once = 1;
  /// Whether the records come in input order. Otherwise they come as their chunks are read.
  bool in_order = false;
  /// Whether the batches' arrays lie on the run's GPU.
  bool on_device = false;
};

/// What a file's name says of its part in a set of files.
enum class FileRole : std::uint8_t {
  ordinary,
  /// If any input is such a file, then the next two are passed over, unless `include` is set.
  main,
  /// It is passed over only where a folder or a glob gave it.
  extra,
  /// It is passed over even if it is named, as it is when a shell expands `folder/*`.
  card,
};

struct Declaration {
  std::string type;
  std::string summary;
  /// The kinds of record that the stage accepts. Empty for a source.
  std::vector<Kind> accepts = {};
  /// The kind of record that a source or a transform emits, or that a first pass makes.
  std::optional<Kind> emits = {};
  /// Replaces `emits` for a source whose kind of record depends on its options.
  Kind (*emits_for)(const Value& options) = nullptr;
  /// The extensions of the files that a source takes from a folder or a glob, unless `include` is
  /// set. If this is empty, it takes all files.
  std::vector<std::string> extensions = {};
  /// For a source that leaves out what accompanies its data, such as a README.
  FileRole (*role_of)(std::string_view file_name) = nullptr;
  Order order = Order::none;
  /// Replaces `order` for a stage whose order depends on its options.
  Order (*order_for)(const Value& options) = nullptr;
  /// Where the stage's chunks of text may end. If this is not set, a stage that accepts documents
  /// gets whole ones.
  Boundary (*boundary_for)(const Value& options) = nullptr;
  FrameUse frames = {};
  FrameBefore frame_before = FrameBefore::not_given;

  /// The columns that the stage reads, beside those of its expressions. StageSetup::column gives
  /// their values.
  std::vector<ColumnField> reads = {};
  /// More columns that the stage reads, where they depend on the options or on the input. It may
  /// throw UsageError, with a message that follows the stage's name.
  std::vector<ColumnField> (*reads_for)(const Value& options, const Schema& input) = nullptr;
  /// The columns that the stage adds to the records. Its update then takes Annotations.
  std::vector<ColumnField> adds = {};
  /// More columns that the stage adds after those, where they depend on its input.
  std::vector<ColumnField> (*adds_for)(const Value& options, const Schema& input) = nullptr;
  /// Says whether the names of the stage's columns are unknown until it runs. It is then taken to
  /// add every name that a stage below reads, and that is no other column.
  bool (*adds_any)(const Value& options) = nullptr;
  /// Set for a stage with Hook::gather.
  Batching (*batching_for)(const Value& options, Kind kind) = nullptr;
  /// Says whether the stage edits the text of documents. It then has one more column, after those
  /// in `adds`, in which it sets the new text of each document that it changes.
  bool (*edits_text)(const Value& options) = nullptr;
  /// The names of the reasons for which the stage drops records. Its update then takes Annotations,
  /// and another stage may read `NAME.dropped`.
  std::vector<std::string> (*reasons_for)(const Value& options) = nullptr;
  /// The kinds of record for which the stage obeys Chunk::selection. For any other kind, a stage
  /// that does not annotate gets a copy of the live records.
  std::vector<Kind> follows_selection = {};
  /// Whether the stage reads no pixels or rows, and no text unless that is among its columns.
  bool reads_only_columns = false;
  /// Says whether the stage reads every value of a document's record, through its RecordFormat.
  /// Otherwise a source may load only the values that are columns.
  bool (*reads_whole_records)(const Value& options) = nullptr;
  /// Whether the stage reads the records of documents, and so needs no text that they hold.
  bool ignores_text = false;
  /// Whether the stage never reads Segment::position of text. One compressed file is split among
  /// threads only if no stage does.
  bool ignores_positions = false;
  /// For a source: whether its documents have keys, whose values it gives for SourceSetup::keys.
  bool has_keys = false;
  /// For such a source, names the key that holds the text. It is then another name for `text`.
  std::string (*text_key_for)(const Value& options) = nullptr;

  /// Says whether the stage needs next to no memory, so that other stages get most of its share.
  bool (*holds_little)(const Value& options) = nullptr;
  /// Says whether the stage's CUDA form serves these options. If this is not set, it serves all.
  bool (*has_cuda_for)(const Value& options) = nullptr;
  /// Whether the stage's CUDA form reads Chunk::host_data.
  bool needs_host_data = false;
  /// The time that the stage's CUDA form adds to starting and ending work on a GPU, for example by
  /// loading a library.
  GpuCost gpu_cost = {};
  GpuDecoders gpu_decoders = {};

  std::vector<Option> options = {};
  /// A test of the options together, with what a stage is fed or a source gives. It returns what is
  /// wrong, to follow the stage's name, or "".
  std::string (*check)(const Value& options, Kind kind) = nullptr;
  /// Throws UsageError if a file that the options name is of no use. It is called before the first
  /// pass for a stage that is only made in a later one.
  void (*check_files)(const Value& options) = nullptr;
  /// Throws UsageError if the stage must not be given these inputs. A run calls it before it reads
  /// any of them.
  void (*check_inputs)(const Value& options, const Inputs& inputs) = nullptr;
  /// A test for options that are allowed, but may not do what the user means. It returns a warning,
  /// to follow the stage's name, or "".
  std::string (*warn)(const Value& options) = nullptr;
  std::vector<Field> results = {};
  std::vector<TableField> tables = {};
  /// The other files that the stage writes under `--out`. A * in a name stands for any text,
  /// including slashes. If a file is made for each input, its name starts with a *, and is only a *
  /// if the file has the input's own name.
  std::vector<Field> files = {};
  /// Set this if, with some options or streams, the stage writes none of the `.npy` files in
  /// `files`. A caller of the API with no `out` then needs no folder for them.
  bool (*writes_arrays_for)(const Value& options, Kind kind) = nullptr;
  /// Whether writing `files` is the stage's only purpose, so that a run with no `--out` picks a
  /// folder.
  bool must_write = false;

  /// Whether the stage passes its records on, with more columns or with some of them dropped.
  [[nodiscard]] bool annotates() const {
    return !adds.empty() || edits_text != nullptr || reasons_for != nullptr ||
           batching_for != nullptr || std::ranges::any_of(options, &Option::names_columns);
  }
  /// Whether another stage can read this one.
  [[nodiscard]] bool passes_on() const { return emits || annotates(); }
};

/// A value for a predicate of a Declaration that is true whatever the options are.
constexpr bool always(const Value& /*options*/) { return true; }

}  // namespace headrace
