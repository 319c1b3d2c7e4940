// Exact counts of words or n-grams, in a hash table that stays on the GPU.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "kernels/words/records.hpp"
#include "kernels/words/spelling.hpp"

namespace headrace::kernels::cuda {

/// Thread-safe. Many streams count into it at once.
class PhraseTable {
 public:
  /// The words of a text that the spelling leaves to the host, in no order. `count` must start as
  /// 0. If it ends above `most`, only some of the words are listed.
  struct HardWords {
    static constexpr std::uint32_t most = 4095;
    struct Place {
      std::uint32_t begin;
      std::uint32_t end;
    };

    std::uint32_t count;
    std::array<Place, most> places;
  };

  struct Usage {
    std::uint64_t keys = 0;
    /// The total bytes of the keys that are too long for a slot.
    std::uint64_t long_bytes = 0;
  };

  /// The room that was set aside for one call of count().
  struct Claim {
    Usage most;
    std::uint64_t epoch = 0;
  };

  /// A callback that is given whole Counted records in host memory, which last for the call.
  using Take = std::function<void(Bytes)>;

  /// How many keys have each count.
  using Spectrum = std::map<std::uint64_t, std::uint64_t>;

  /// Asks for the first `most` keys that have at least `min_count`, from the largest count down,
  /// and with equal counts in byte order.
  struct Ranked {
    std::uint64_t most;
    std::uint64_t min_count;
    Take take;
  };

  /// The character table of `spelling` is on the device. `stop_words` is on the host, with the
  /// words already normalised by `spelling` and separated by spaces. The table grows up to
  /// `most_bytes`, but an empty one always has room for one call of count().
  PhraseTable(const Spelling& spelling, std::size_t words, Bytes stop_words,
              std::size_t most_bytes);
  ~PhraseTable();

  /// Counts the phrases of `text`. No phrase spans one of the `breaks`, which are offsets in the
  /// text, in order. `text` and `breaks` are on the device. Now and then a call waits for the whole
  /// device, and the table grows. If it is full, nothing is counted, and there is no claim.
  /// `hard_words` is on the device too, or null.
  std::optional<Claim> count(Stream stream, Bytes text, std::span<const std::uint32_t> breaks,
                             HardWords* hard_words = nullptr);
  /// Adds counts from the host, and waits until that is done. Returns false if the table is full.
  bool add(std::span<const Counted> records);
  /// Whether a call has found the table full since it was last emptied.
  [[nodiscard]] bool is_full() const;

  /// The table's usage, in device memory. Fetch it after count(), and hand it to settle(), which
  /// frees the room that was not used.
  [[nodiscard]] std::span<const Usage, 1> usage() const;
  void settle(const Claim& claim, const Usage& usage);

  /// Waits for the device, and empties the table. `in_parts` must call its argument with each
  /// number below `parts`, on any threads, and with what is to take that part's records. They are
  /// padded as a Key needs.
  using EmptyPart = std::function<void(std::size_t, const Take&)>;
  void flush(std::size_t parts, const std::function<void(const EmptyPart&)>& in_parts);

  /// Waits for the device, and sorts the keys there. If that would take more than `memory` beside
  /// the table, it gives no keys, and returns nothing.
  std::optional<Spectrum> rank(const Ranked& wanted, std::size_t memory);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace headrace::kernels::cuda
