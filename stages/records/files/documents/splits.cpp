#include "stages/records/files/documents/splits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "headrace/data/ascii.hpp"
#include "headrace/error.hpp"
#include "headrace/help.hpp"
#include "stages/records/files/documents/settings.hpp"

namespace headrace::writing {
namespace {

enum class Split : std::uint8_t { none, training, held_out };

constexpr std::array<std::string_view, 2> training_words{"train", "training"};
constexpr std::array<std::string_view, 8> held_out_words{
    "validation", "valid", "val", "dev", "test", "testing", "eval", "evaluation"};

/// The last word of the path that names a split decides.
Split split_of(const std::string& path) {
  const std::string lower = in_ascii_lower_case(path);
  Split split = Split::none;
  for (std::string_view rest = lower; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of("/-_.= 0123456789"));
    if (std::ranges::count(training_words, word) > 0) split = Split::training;
    if (std::ranges::count(held_out_words, word) > 0) split = Split::held_out;
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return split;
}

std::size_t length_of_shared_folder(const Inputs& inputs) {
  std::string_view shared = inputs.at(0).path;
  for (const Input& input : inputs)
    shared = shared.substr(0, std::ranges::mismatch(shared, input.path).in1 - shared.begin());
  return shared.rfind('/') + 1;
}

}  // namespace

void refuse_mixed_splits(const Value& options, const Inputs& inputs) {
  const Settings settings(options);
  if (!settings.part_bytes || settings.may_mix_splits) return;
  const std::size_t shared = length_of_shared_folder(inputs);
  std::string training;
  std::string held_out;
  for (const Input& input : inputs) {
    std::string path = input.path.substr(shared);
    const Split split = split_of(path);
    if (split == Split::none) return;
    std::string& first = split == Split::training ? training : held_out;
    if (first.empty()) first = std::move(path);
  }
  if (training.empty() || held_out.empty()) return;
  throw UsageError(fmt::format(
      R"(would put training files and held-out files into the same parts, such as {} and {}; run on one split at a time, or set "mix_splits: true")",
      in_quotes(training), in_quotes(held_out)));
}

}  // namespace headrace::writing
