#include "pipeline/io/stream_piece.hpp"

#include <algorithm>

#include "pipeline/error.hpp"

namespace headrace {
namespace {

class StreamPiece final : public Piece {
 public:
  StreamPiece(const FileSource& source, const Inputs& inputs, InputId first, InputId end)
      : source_(&source), inputs_(&inputs), first_(first), input_(first), end_(end) {}

  [[nodiscard]] Bookmark start() const override { return {.input = first_}; }

  Reading read(ChunkBuilder& chunk) override {
    Reading reading;
    while (input_ < end_ && !chunk.full() && !reading.wait_for) {
      try {
        step(chunk, reading);
      } catch (const InputError& error) {
        reading.faults.push_back({input_, error.what()});
        next_input();
      }
    }
    reading.finished = input_ == end_;
    reading.bookmark = {.input = input_, .offset = std::max(position_, counted_)};
    return reading;
  }

  void resume(const Bookmark& bookmark) override {
    input_ = static_cast<InputId>(std::clamp<std::uint64_t>(bookmark.input, input_, end_));
    counted_ = bookmark.offset;
  }

 private:
  void step(ChunkBuilder& chunk, Reading& reading) {
    if (!stream_) stream_ = source_->decode(open_stream((*inputs_)[input_]));
    const bool discarding = position_ < counted_;
    Buffer room = chunk.space();
    if (discarding) room = room.first(std::min<std::uint64_t>(room.size(), counted_ - position_));

    const std::uint64_t consumed_before = stream_->consumed();
    const InputStream::Step step = stream_->read(room);
    if (!discarding) {
      const bool empty_input = step.ended && position_ == 0;
      if (step.size > 0 || empty_input) chunk.add(input_, position_, step.size);
      reading.consumed += stream_->consumed() - consumed_before;
    }
    position_ += step.size;
    reading.wait_for = step.wait_for;
    if (step.ended) next_input();
  }

  void next_input() {
    stream_.reset();
    ++input_;
    position_ = 0;
    counted_ = 0;
  }

  const FileSource* source_;
  const Inputs* inputs_;
  InputId first_;
  InputId input_;
  InputId end_;
  std::unique_ptr<InputStream> stream_;
  std::uint64_t position_ = 0;  // In the decoded stream of `input_`.
  std::uint64_t counted_ = 0;   // How much of that an earlier run has counted.
};

}  // namespace

std::unique_ptr<Piece> make_stream_piece(const FileSource& source, const Inputs& inputs,
                                         InputId first, InputId end) {
  return std::make_unique<StreamPiece>(source, inputs, first, end);
}

}  // namespace headrace
