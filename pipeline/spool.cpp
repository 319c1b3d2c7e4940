#include "pipeline/spool.hpp"

#include <utility>

namespace headrace {

void Spool::add_bytes(Bytes bytes) {
  if (recent_.size() + bytes.size() > limit_) spill();
  if (bytes.size() > limit_) return spilled_.push_back(file_->append(bytes));
  recent_.insert(recent_.end(), bytes.begin(), bytes.end());
}

void Spool::spill() {
  if (!recent_.empty()) spilled_.push_back(file_->append(recent_));
  recent_.clear();
}

void Spool::merge(Spool&& later) {
  if (!later.spilled_.empty()) spill();
  spilled_.insert(spilled_.end(), later.spilled_.begin(), later.spilled_.end());
  add_bytes(later.recent_);
}

std::vector<std::uint8_t> Spool::read(const SpillFile::Extent& extent) const {
  std::vector<std::uint8_t> bytes(extent.size);
  file_->read(extent, bytes.data());
  return bytes;
}

void Spool::drain_bytes(const std::function<void(Bytes)>& take) {
  for (const SpillFile::Extent& extent : std::exchange(spilled_, {})) {
    take(read(extent));
    file_->discard(extent);
  }
  if (!recent_.empty()) take(recent_);
  recent_.clear();
}

void Spool::save(StateWriter& out) const {
  out(std::uint64_t{spilled_.size() + 1});
  for (const SpillFile::Extent& extent : spilled_) out(read(extent));
  out(recent_);
}

void Spool::load(StateReader& in) {
  for (auto parts = in.next<std::uint64_t>(); parts > 0; --parts) {
    add_bytes(in.next<std::vector<std::uint8_t>>());
  }
}

}  // namespace headrace
