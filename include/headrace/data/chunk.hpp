#pragma once

#include <cstdint>
#include <forward_list>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/data/block_pool.hpp"
#include "headrace/data/bytes.hpp"
#include "headrace/data/column.hpp"
#include "headrace/data/frame.hpp"
#include "headrace/data/selection.hpp"

namespace headrace {

using Bytes = std::span<const std::uint8_t>;
using Buffer = std::span<std::uint8_t>;

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_string(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// What the chunks of a stream hold. Documents also read as bytes, and frames as rows.
enum class Kind : std::uint8_t { bytes, documents, frames, rows, shots };

/// The kind's name, such as "documents".
std::string name_of(Kind kind);

/// Where a chunk of text may end, from the loosest to the strictest.
enum class Boundary : std::uint8_t { byte, word, document };

enum class Compression : std::uint8_t { none, gzip, zstd, xz, bzip2 };

/// A line, a paragraph, a whole file or a record of JSON Lines.
struct Document {
  /// The offset and the size of the document's text in the chunk's data, without the line ending
  /// that follows.
  std::uint32_t offset;
  std::uint32_t size;
  /// How many lines of the segment come before the document.
  std::uint32_t line;
  /// The document's record as the input has it, with its line ending. The record is always in host
  /// memory.
  std::uint32_t record_size;
  const std::uint8_t* record;
};

/// Reads and changes a source's records, where a record is more than its text. Thread-safe.
class RecordFormat {
 public:
  struct Change {
    std::string_view key;
    Cell value;
    /// Whether a record that lacks the key gets it.
    bool adds_key = false;
  };

  /// The kind of file that `write` makes of such records by default.
  enum class Saved : std::uint8_t {
    /// The records end to end, under the input's own name.
    json_lines,
    /// The same under another name, since the input was not JSON Lines itself.
    renamed_json_lines,
    /// These two are heading() and then the records, under the input's own name.
    csv,
    tsv,
    parquet,
  };

  [[nodiscard]] virtual Saved saved_as() const { return Saved::json_lines; }
  /// What comes before the records in a file, once the keys of the `changes` have been added.
  [[nodiscard]] virtual std::string heading(std::span<const Change> /*changes*/) const {
    return "";
  }
  /// The record as one object of JSON, with a line ending.
  [[nodiscard]] virtual std::string as_json(Bytes record) const = 0;

  /// The record with `text` in place of its own, and with everything else as it was. It is "" if
  /// the text is made of several values, so that a new one has no place in the record.
  [[nodiscard]] virtual std::string with_text(Bytes record, Bytes text) const = 0;
  /// The record with the `changes` applied, and with everything else as it was.
  [[nodiscard]] virtual std::string with_values(Bytes record,
                                                std::span<const Change> changes) const = 0;
  /// Gives every value of the record but its text, under its key.
  virtual void for_each_value(
      Bytes record, const std::function<void(std::string_view, const Cell&)>& take) const = 0;
  /// The text of a record that was given without it, or "" if it has none.
  [[nodiscard]] virtual std::string text_of(Bytes record) const = 0;

 protected:
  ~RecordFormat() = default;
};

/// The part of a chunk that comes from one input. An empty input gives one empty segment.
struct Segment {
  InputId input;
  /// How many bytes of the input's stream came before, unless every stage `ignores_positions`. In
  /// Parquet, it is how many rows did.
  std::uint64_t position;
  Bytes data;

  // The members below apply only to text.
  Compression compression = Compression::none;
  /// Whether the input has turned out to be corrupt, so that what it gave may be wrong.
  bool is_spoilt = false;
  /// The range of Chunk::documents that belongs to this segment.
  std::uint32_t first_document = 0;
  std::uint32_t documents = 0;
  /// How many lines of the input the segment spans, with any that gave no document.
  std::uint32_t lines = 0;
  /// How many lines of the input come before the segment, if some stage reads the column `line`.
  /// Otherwise only the lines within the chunk are counted.
  std::uint64_t first_line = 0;
  /// The format of the records, or null if each record is just its text and its line ending. The
  /// format lasts as long as the chunk.
  const RecordFormat* format = nullptr;
};

/// What a stage sees at a time. In a stage's CUDA form the data and the pixels are in device
/// memory, while the lists stay on the host.
struct Chunk {
  Bytes data;
  /// The segments are in input order, and cover `data` with no gap.
  std::span<const Segment> segments;
  /// A chunk of frames has frames in place of segments. They are in input order. A chunk of shots
  /// has the first frame of each, with no pixels, and with the whole shot's duration and damage.
  std::span<const Frame> frames = {};

  /// Documents are listed only if some stage needs chunks to end where documents do.
  std::span<const Document> documents = {};
  /// The size of one row. It is set only in a chunk of rows.
  std::uint64_t row_bytes = 0;

  /// The live records: those that no stage has dropped. Every record of the chunk is live, unless
  /// the stage annotates records or declares that it `follows_selection`.
  Selection selection = {};
  /// The stored columns by their slots, on the host. A ColumnReader finds its own among them.
  std::span<const Column* const> columns = {};

  /// For a CUDA form: a copy of `data` on the host, or nothing if the host has none. It may be read
  /// in the callbacks of Gpu::fetch. A stage that `follows_selection` or annotates can make sure of
  /// it by declaring `needs_host_data`.
  Bytes host_data = {};

  /// The number of documents, frames, shots or rows, live or not.
  [[nodiscard]] std::size_t records() const {
    return row_bytes > 0 ? data.size() / row_bytes : documents.size() + frames.size();
  }
  /// A stage that needs the ids of documents must declare that it reads the column `line`.
  [[nodiscard]] RecordId id_of(std::uint32_t record) const;
  /// The segment that holds `record`, which is a document or a row.
  [[nodiscard]] const Segment& segment_of(std::uint32_t record) const;
  /// The live documents of a segment.
  [[nodiscard]] Selection selection_of(const Segment& segment) const {
    return selection.between(segment.first_document, segment.first_document + segment.documents);
  }
  /// Calls `take` for each segment and each frame, with its input and whether it has any data.
  void for_each_part(const std::function<void(InputId, bool)>& take) const;

  [[nodiscard]] bool empty() const { return segments.empty() && frames.empty(); }
  /// The size of the chunk's data, where a frame counts as one byte for each pixel.
  [[nodiscard]] std::uint64_t bytes() const {
    std::uint64_t sum = data.size();
    for (const Frame& frame : frames) sum += frame.is_context ? 0 : frame.picture.size().pixels();
    return sum;
  }
  /// The frame before a live one in its input, for a stage that has asked for it. It is null if the
  /// input has no such frame.
  [[nodiscard]] const Frame* frame_before(std::uint32_t record) const {
    return record > 0 && frames[record].follows(frames[record - 1]) ? &frames[record - 1] : nullptr;
  }
  [[nodiscard]] std::span<const Document> documents_of(const Segment& segment) const {
    return documents.subspan(segment.first_document, segment.documents);
  }
  /// What follows one of this chunk's own documents, up to the next one or the end of its segment:
  /// a line ending, the blank lines after a paragraph, or nothing.
  [[nodiscard]] Bytes ending_of(const Document& document) const;
  [[nodiscard]] Bytes text_of(const Document& document) const {
    return data.subspan(document.offset, document.size);
  }
  [[nodiscard]] Bytes text_of(std::uint32_t record) const { return text_of(documents[record]); }
};

/// Lets a reader or a transform make a chunk in the buffer that the engine set aside for it.
class ChunkBuilder {
 public:
  /// A reader adds no more segments and frames than this to a chunk, which bounds what is kept for
  /// the inputs of one chunk.
  static constexpr std::size_t most_segments = 1024;

  /// How many bytes past the end of the memory from reserve() may safely be read.
  static constexpr std::size_t padding = 64;

  ChunkBuilder() = default;
  ChunkBuilder(ChunkBuilder&&) = default;
  ChunkBuilder& operator=(ChunkBuilder&&) = default;
  ~ChunkBuilder() = default;
  explicit ChunkBuilder(Buffer buffer, BlockPool* overflow = nullptr, bool may_borrow = false)
      : own_buffer_(buffer), buffer_(buffer), overflow_(overflow), may_borrow_(may_borrow) {}

  /// Where the next segment's data goes.
  [[nodiscard]] Buffer space() const { return buffer_.subspan(size_); }
  [[nodiscard]] bool full() const {
    return space().empty() || segments_.size() + frames_.size() >= most_segments;
  }
  [[nodiscard]] Chunk chunk() const;

  /// Takes the first `size` bytes of space() into the chunk. If they continue the last segment,
  /// that one grows.
  Segment& add(InputId input, std::uint64_t position, std::size_t size);
  /// Starts a segment like `segment`, with no data or documents yet.
  Segment& add_like(const Segment& segment);
  /// Adds to the last segment a document whose text is copied, followed by `ending`. The stage
  /// `write` still writes its record as the input has it.
  void add(Document document, Bytes text, Bytes ending);
  /// Adds a document whose new text the stage `write` also writes. A JSON record keeps its other
  /// keys and its own line ending. Any other record becomes this text and ending. This works only
  /// on the host.
  void add_rewritten(Document document, Bytes text, Bytes ending);
  /// These two accessors let the caller list the documents of data that is already in the chunk.
  std::span<Segment> segments() { return segments_; }
  std::vector<Document>& documents() { return documents_; }
  /// A source's values for one of SourceSetup::keys, indexed as its documents are.
  Column& key_column(std::size_t key) {
    if (key >= key_columns_.size()) key_columns_.resize(key + 1);
    return key_columns_[key];
  }

  /// Gives an empty chunk room for `size` bytes, from a pool if need be.
  void reserve(std::size_t size);

  /// Makes the chunk refer to one segment whose data lies elsewhere, with no copy.
  void borrow(const Segment& segment);

  /// Whether borrow() is allowed. It is not if the data must be in this builder's buffer, which is
  /// pinned.
  [[nodiscard]] bool may_borrow() const { return may_borrow_; }

  /// Room that lasts as long as the chunk. What the buffer cannot hold comes from a pool. No
  /// segment may be added after it.
  Buffer take(std::size_t size);
  Canvas canvas(Size size, std::size_t channels) {
    return Canvas::packed(take(size.pixels() * channels).data(), size, channels);
  }
  /// The frame's pixels are on a canvas(), in the chunk that it was made from, or under a Loan.
  void add(const Frame& frame) { frames_.push_back(frame); }
  /// Gives access to the frames, so that their pixels can be moved between the host and a device.
  std::span<Frame> frames() { return frames_; }

  /// The memory of the lists, the keys' columns, and all that came from a pool.
  [[nodiscard]] std::uint64_t held_bytes() const;
  /// Whether the byte lies in memory that the builder has taken from a pool.
  [[nodiscard]] bool holds(const std::uint8_t* byte) const;
  /// An empty builder with the same buffer and the same pool.
  [[nodiscard]] ChunkBuilder blank() const {
    return ChunkBuilder(own_buffer_, overflow_, may_borrow_);
  }

  /// Frees the pooled memory that take() gave, and keeps the lists of segments, frames and
  /// documents.
  void release() { blocks_.clear(); }
  void clear();

 private:
  Buffer own_buffer_;
  Buffer buffer_;
  BlockPool* overflow_ = nullptr;
  std::vector<std::pair<Block, std::size_t>> blocks_;
  bool may_borrow_ = false;
  std::size_t size_ = 0;
  std::vector<Segment> segments_;
  std::vector<Frame> frames_;
  std::vector<Document> documents_;
  std::vector<Column> key_columns_;
  /// Records that were rewritten in their format, which documents point to.
  std::forward_list<std::string> records_;
};

}  // namespace headrace
