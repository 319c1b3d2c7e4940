#include "stages/video/video_piece.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "headrace/error.hpp"
#include "stages/video/holes.hpp"

namespace headrace::video {
namespace {

/// How many frames one call passes over on its way to the first that has not been counted.
constexpr std::size_t most_caught_up = 256;

struct LentPictures final : Loan {
  std::vector<Decoded> pictures;
};

}  // namespace

VideoPiece::VideoPiece(std::shared_ptr<const VideoFile> file, std::uint64_t first,
                       Decoding decoding)
    : file_(std::move(file)),
      decoding_(std::move(decoding)),
      first_(first),
      next_number_(first),
      pictures_(file_->setup->views) {}

Reading VideoPiece::read(ChunkBuilder& chunk) {
  Reading reading{.has_decoded = true};
  auto lent = std::make_unique<LentPictures>();
  try {
    reading.finished = !fill(chunk, lent->pictures);
    reading.consumed = demuxer_->take_bytes_read();
    if (reading.finished) {
      const std::string of_the_container = demuxer_->damage();
      finish(std::move(demuxer_));
      if (!of_the_container.empty()) damage_ = "is damaged: " + of_the_container;
    }
  } catch (const InputError& error) {
    note_damage(error.what());
    reading.finished = true;
  }
  reading.has_met_fault = !damage_.empty();
  if (reading.finished && !damage_.empty()) reading.faults.push_back({file_->id, damage_});
  if (!chunk.frames().empty()) {
    const Frame& first = chunk.frames().front();
    reading.facts = file_->facts_of(first, first.is_on_device ? "nvdec" : "cpu");
  }
  reading.bookmark = {file_->id, std::max(next_number_, counted_)};
  reading.loan = std::move(lent);
  return reading;
}

void VideoPiece::note_damage(const std::string& what) {
  if (is_on_trial() || (decoder_ && decoder_->type() != Decoder::Type::reference))
    throw Doubt(what);
  if (damage_.empty()) damage_ = fmt::format("is damaged near frame {}: {}", next_number_, what);
}

// The next frame is taken to be as large as the last. Frames that are left out count towards the
// chunk's size too, so that no call takes long.
bool VideoPiece::fill(ChunkBuilder& chunk, std::vector<Decoded>& lent) {
  if (!decoder_) {
    demuxer_ = open();
    decoder_ = decoding_.make_decoder(*file_);
  }
  std::size_t caught_up = 0;
  for (std::uint64_t used = 0, last = 0; used + last <= chunk.space().size() && !chunk.full();
       used += last) {
    Decoded picture = next_picture();
    if (!picture) return false;
    Frame frame{.input = file_->id, .duration = file_->seconds_per_frame};
    const bool is_wanted = examine(*picture, frame);
    if (frame.number < counted_) {
      if (++caught_up == most_caught_up) break;
    } else if (!is_wanted) {
      last = static_cast<std::uint64_t>(picture->width) * picture->height;
    } else {
      frame.is_on_device = decoder_->type() == Decoder::Type::nvdec;
      frame.picture = pictures_.read(std::move(picture), lent);
      frame.picture.turn = file_->turn;
      last = file_->setup->frame_memory(frame.picture);
      chunk.add(frame);
    }
  }
  return true;
}

Decoded VideoPiece::next_picture() {
  while (true) {
    if (Decoded picture = decoder_->receive()) return picture;
    if (drained_) return nullptr;
    const auto [packet, only_a_reference] = next_packet(*demuxer_);
    drained_ = packet == nullptr;
    if (packet != nullptr && packet->size == 0) continue;  // It would read as the end.
    if (packet != nullptr && has_a_hole(*file_->codec, *packet)) note_damage("part of it is zeros");
    const std::string fault = decoder_->send(packet, only_a_reference);
    if (!fault.empty() && (packet == nullptr || !is_orphan(packet->pts, *demuxer_)))
      note_damage(fault);
  }
}

bool VideoPiece::examine(const AVFrame& picture, Frame& frame) {
  const bool is_wanted = identify(picture, *demuxer_, frame);
  // Damage to a frame that is left out spreads to those that refer to it.
  if (picture.decode_error_flags != 0 && !is_orphan(picture.pts, *demuxer_)) {
    note_damage("the decoder had to fill in part of it");
  }
  if (is_wanted || frame.number > 0) next_number_ = frame.number + 1;
  return is_wanted;
}

}  // namespace headrace::video
