#pragma once

#include <atomic>
#include <cstdint>

namespace headrace {

/// One holder's part of an amount of memory that many share. It is given back at the end.
class Allowance {
 public:
  explicit Allowance(std::atomic<std::uint64_t>& free) : free_(&free) {}
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance() { give_back(); }

  /// Returns false, and keeps what it has, if there is not that much.
  bool grow_to(std::uint64_t bytes) {
    if (bytes <= held_) return true;
    for (std::uint64_t free = *free_; free >= bytes - held_;) {
      if (!free_->compare_exchange_weak(free, free - (bytes - held_))) continue;
      held_ = bytes;
      return true;
    }
    return false;
  }

  void give_back() {
    if (held_ > 0) *free_ += held_;
    held_ = 0;
  }

 private:
  std::atomic<std::uint64_t>* free_;
  std::uint64_t held_ = 0;
};

}  // namespace headrace
