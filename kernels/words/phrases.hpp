// From text to the words or the n-grams that are counted.
#pragma once

#include <functional>
#include <vector>

#include "kernels/words/key_table.hpp"
#include "kernels/words/spelling.hpp"

namespace headrace::kernels {

struct PhraseRules {
  static constexpr std::uint64_t stop_seed = 0x6865616472616365;

  Spelling spelling = {};
  std::size_t words = 1;
  /// As they are spelt.
  KeyTable stop_words = {};
};

class Phrases {
 public:
  /// Is given a few hundred at a time, each padded as a Key needs. They last only for the call.
  using Take = std::function<void(std::span<const Bytes>)>;

  /// The rules outlive it.
  Phrases(const PhraseRules& rules, Take take);

  /// No phrase spans two calls. The text must last until finish().
  void add(Bytes text);
  void finish();

 private:
  void add_spelt(Bytes word);

  const PhraseRules* rules_;
  Take take_;
  std::vector<Bytes> batch_;
  /// Spelt words, each followed by a space, so that a phrase is a part of it.
  std::vector<std::uint8_t> spelt_;
  std::size_t spelt_size_ = 0;
  /// Where the last few words of this text start in it.
  std::vector<std::size_t> starts_;
};

}  // namespace headrace::kernels
