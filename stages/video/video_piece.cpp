#include "stages/video/video_piece.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "pipeline/error.hpp"
#include "stages/video/holes.hpp"
#include "stages/video/picture_reader.hpp"

namespace headrace::video {
namespace {

struct LentPictures final : Loan {
  std::vector<Decoded> pictures;

  void verify() const override {}  // They are the decoder's own copy of the data.
};

/// The loop from packets to a chunk of frames. A subclass says which packets and which frames.
class VideoPiece : public Piece {
 public:
  VideoPiece(std::shared_ptr<const VideoFile> file, std::uint64_t first, Decoding decoding)
      : file_(std::move(file)),
        decoding_(std::move(decoding)),
        first_(first),
        next_number_(first),
        pictures_(file_->setup->views) {}

  [[nodiscard]] Bookmark start() const final { return {file_->id, first_}; }
  [[nodiscard]] Needs needs() const final { return decoding_.needs; }
  void resume(const Bookmark& bookmark) final {
    counted_ = bookmark.offset;
    catching_up_ = true;
  }

  Reading read(ChunkBuilder& chunk) final {
    Reading reading;
    auto lent = std::make_unique<LentPictures>();
    try {
      reading.finished = !fill(chunk, *lent, reading);
    } catch (const InputError& error) {
      note_damage(error.what());
      reading.finished = true;
    }
    if (reading.finished && !damage_.empty()) reading.faults.push_back({file_->id, damage_});
    if (demuxer_)
      reading.consumed = demuxer_->bytes_read() - std::exchange(read_, demuxer_->bytes_read());
    reading.bookmark = {file_->id, std::max(next_number_, counted_)};
    reading.loan = std::move(lent);
    return reading;
  }

 protected:
  struct Feed {
    /// Null if there are no more.
    const AVPacket* packet = nullptr;
    bool only_a_reference = false;
  };

  [[nodiscard]] const VideoFile& file() const { return *file_; }
  [[nodiscard]] std::uint64_t next_number() const { return next_number_; }

  void note_damage(const std::string& what) {
    if (decoder_ && decoder_->type() != Decoder::Type::reference) throw Doubt(what);
    if (damage_.empty()) damage_ = fmt::format("is damaged near frame {}: {}", next_number_, what);
  }

 private:
  virtual std::unique_ptr<Demuxer> open() = 0;
  virtual Feed next_packet(Demuxer& demuxer) = 0;
  /// Gives the frame its number and its time, and returns whether it is wanted. A frame that is not
  /// this piece's keeps the number 0.
  virtual bool identify(const AVFrame& picture, const Demuxer& demuxer, Frame& frame) = 0;
  virtual void check_complete() {}
  /// Whether a packet or a frame lacks its references only because decoding starts where it does.
  [[nodiscard]] virtual bool is_orphan(std::int64_t pts, const Demuxer& demuxer) const = 0;

  /// Returns whether there is more. Frames that are left out count towards the chunk's size too, so
  /// that no call takes long.
  bool fill(ChunkBuilder& chunk, LentPictures& lent, Reading& reading) {
    if (!decoder_) {
      demuxer_ = open();
      decoder_ = decoding_.make_decoder(*file_);
    }
    const SourceSetup& setup = *file_->setup;
    // The next frame is taken to be as large as the last.
    for (std::uint64_t used = 0, last = 0; used + last <= chunk.space().size() && !chunk.full();
         used += last) {
      Decoded picture = next_picture();
      if (!picture) {
        check_complete();
        if (!demuxer_->damage().empty()) damage_ = "is damaged: " + demuxer_->damage();
        return false;
      }

      Frame frame{.input = file_->id, .duration = file_->seconds_per_frame};
      const bool is_wanted = identify(*picture, *demuxer_, frame);
      // Damage to a frame that is left out spreads to those that refer to it.
      if (picture->decode_error_flags != 0 && !is_orphan(picture->pts, *demuxer_)) {
        note_damage("the decoder had to fill in part of it");
      }
      if (is_wanted || frame.number > 0) next_number_ = frame.number + 1;
      const bool is_new = is_wanted && frame.number >= counted_;
      if (is_new) catching_up_ = false;
      if (!is_new) {
        const bool is_stopping = setup.stop != nullptr && *setup.stop;
        last = catching_up_ && !is_stopping
                   ? 0
                   : static_cast<std::uint64_t>(picture->width) * picture->height;
        continue;
      }
      frame.is_on_device = decoder_->type() == Decoder::Type::nvdec;
      frame.picture = pictures_.read(std::move(picture), lent.pictures);
      frame.picture.turn = file_->turn;
      last = setup.frame_memory(frame.picture.size());
      chunk.add(frame);
      if (!reading.facts)
        reading.facts = file_->facts_of(frame, frame.is_on_device ? "nvdec" : "cpu");
    }
    return true;
  }

  Decoded next_picture() {
    while (true) {
      if (Decoded picture = decoder_->receive()) return picture;
      if (drained_) return nullptr;
      const Feed feed = next_packet(*demuxer_);
      drained_ = feed.packet == nullptr;
      if (feed.packet != nullptr && feed.packet->size == 0) continue;  // It would read as the end.
      if (feed.packet != nullptr && has_a_hole(*file_->codec, *feed.packet))
        note_damage("part of it is zeros");
      const std::string fault = decoder_->send(feed.packet, feed.only_a_reference);
      if (!fault.empty() && !(feed.packet != nullptr && is_orphan(feed.packet->pts, *demuxer_))) {
        note_damage(fault);
      }
    }
  }

  std::shared_ptr<const VideoFile> file_;
  Decoding decoding_;
  std::uint64_t first_;
  std::uint64_t next_number_;
  std::uint64_t counted_ = 0;  // The frames before this one are in an earlier run's states.
  std::uint64_t read_ = 0;
  std::unique_ptr<Demuxer> demuxer_;
  std::unique_ptr<Decoder> decoder_;
  PictureReader pictures_;
  bool catching_up_ = false;
  bool drained_ = false;
  std::string damage_;
};

class WholePiece final : public VideoPiece {
 public:
  WholePiece(std::shared_ptr<const VideoFile> file, const Selection& selection,
             const Decoding& decoding)
      : VideoPiece(std::move(file), 0, decoding), selection_(selection) {}

 private:
  std::unique_ptr<Demuxer> open() override { return std::make_unique<Demuxer>(file().input()); }

  Feed next_packet(Demuxer& demuxer) override {
    return {.packet = seconds_ && selection_.is_past_the_end(*seconds_) ? nullptr : demuxer.next()};
  }

  bool identify(const AVFrame& picture, const Demuxer& demuxer, Frame& frame) override {
    if (picture.best_effort_timestamp != AV_NOPTS_VALUE) {
      frame.seconds = demuxer.seconds_at(picture.best_effort_timestamp);
    } else if (seconds_) {
      frame.seconds = *seconds_ + frame.duration;
    }
    seconds_ = frame.seconds;
    frame.number = frames_++;
    return selection_.keeps(frame.number, frame.seconds);
  }

  /// A recording of a broadcast starts in the middle of a group.
  [[nodiscard]] bool is_orphan(std::int64_t /*pts*/, const Demuxer& demuxer) const override {
    return frames_ == 0 && !demuxer.can_seek_exactly();
  }

  void check_complete() override {
    if (frames_ == 0) note_damage("no frame could be decoded");
  }

  Selection selection_;
  std::uint64_t frames_ = 0;
  std::optional<double> seconds_;
};

/// In an open group, frames that are shown before an entry come after it in the file. They belong
/// to the run before, which decodes on into the next group to get them.
class IndexedPiece final : public VideoPiece {
 public:
  IndexedPiece(const std::shared_ptr<const VideoFile>& file, std::span<const IndexedFrame> frames,
               std::uint64_t first, const Decoding& decoding)
      : VideoPiece(file, first, decoding), frames_(frames), first_(first) {
    missing_ = unsent_ = std::ranges::count_if(frames_, &IndexedFrame::is_wanted);
  }

 private:
  std::unique_ptr<Demuxer> open() override {
    auto demuxer = std::make_unique<Demuxer>(file().input(), file().stream);
    if (first_ == 0) return demuxer;
    demuxer->seek(frames_.front().pts);
    if (skip_to_entry(*demuxer)) return demuxer;
    // The container's own index is wrong.
    demuxer = std::make_unique<Demuxer>(file().input(), file().stream);
    if (!skip_to_entry(*demuxer)) throw InputError("it changed during the run");
    return demuxer;
  }

  bool skip_to_entry(Demuxer& demuxer) {
    while ((entry_ = demuxer.next()) != nullptr && entry_->pts <= frames_.front().pts) {
      if (entry_->pts == frames_.front().pts && (entry_->flags & AV_PKT_FLAG_KEY) != 0) return true;
    }
    return false;
  }

  [[nodiscard]] const IndexedFrame* frame_at(std::int64_t pts) const {
    const auto found = std::ranges::lower_bound(frames_, pts, {}, &IndexedFrame::pts);
    return found != frames_.end() && found->pts == pts ? &*found : nullptr;
  }

  Feed next_packet(Demuxer& demuxer) override {
    if (frames_.empty()) return {};
    const AVPacket* const packet =
        entry_ != nullptr ? std::exchange(entry_, nullptr) : demuxer.next();
    // A VP8 or VP9 packet that shows no frame may have the time of one that does.
    if (packet == nullptr || (unsent_ == 0 && packet->pts > frames_.back().pts)) return {};
    const IndexedFrame* const frame = frame_at(packet->pts);
    const bool is_wanted = frame != nullptr && frame->is_wanted;
    if (is_wanted && unsent_ > 0) --unsent_;
    return {.packet = packet, .only_a_reference = !is_wanted};
  }

  bool identify(const AVFrame& picture, const Demuxer& /*demuxer*/, Frame& frame) override {
    const IndexedFrame* const found = frame_at(picture.pts);
    if (found == nullptr || !found->is_wanted) return false;
    frame.number = first_ + (found - frames_.data());
    frame.seconds = found->seconds;
    if (frame.number < next_number()) {
      throw InputError("its frames are not in the order of their timestamps");
    }
    --missing_;
    return true;
  }

  [[nodiscard]] bool is_orphan(std::int64_t pts, const Demuxer& /*demuxer*/) const override {
    return first_ > 0 && pts < frames_.front().pts;
  }

  void check_complete() override {
    if (missing_ > 0) note_damage(fmt::format("{} of its frames could not be decoded", missing_));
  }

  std::span<const IndexedFrame> frames_;
  std::uint64_t first_;
  const AVPacket* entry_ = nullptr;
  std::int64_t unsent_;
  std::int64_t missing_;
};

}  // namespace

std::unique_ptr<Piece> make_indexed_piece(const std::shared_ptr<const VideoFile>& file,
                                          FrameRun run, const Decoding& decoding) {
  const auto frames = std::span(file->index).subspan(run.first, run.end - run.first);
  return std::make_unique<IndexedPiece>(file, frames, run.first, decoding);
}

std::unique_ptr<Piece> make_whole_piece(std::shared_ptr<const VideoFile> file,
                                        const Selection& selection, const Decoding& decoding) {
  return std::make_unique<WholePiece>(std::move(file), selection, decoding);
}

}  // namespace headrace::video
