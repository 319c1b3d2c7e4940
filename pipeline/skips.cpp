#include "headrace/parts/skips.hpp"

#include <fmt/core.h>

#include "headrace/error.hpp"

namespace headrace {
namespace {

constexpr std::size_t most_examples = 5;
constexpr std::uint64_t most_misfits_at_start = 1000;

}  // namespace

std::string Skips::OfInput::described() const {
  std::string text = fmt::format("skipped {} bad record{}", skipped, skipped == 1 ? "" : "s");
  for (const Example& example : first)
    text += fmt::format("{} line {} {}", &example == first.data() ? ':' : ';', example.line,
                        example.why);
  return skipped > first.size() ? text + "; ..." : text;
}

// The first entry may go on from an earlier stretch, so its lines are needed even if it skipped
// none.
void Skips::add_lines(InputId input, std::uint64_t lines) {
  if (inputs_.empty() || inputs_.back().input != input) {
    if (inputs_.size() > 1 && inputs_.back().skipped == 0) inputs_.pop_back();
    inputs_.push_back({.input = input});
  }
  inputs_.back().lines += lines;
}

void Skips::skip(const std::string& why) {
  OfInput& last = inputs_.back();
  if (++last.skipped <= most_examples) last.first.push_back({last.lines, why});
}

void Skips::skip_misfit(const std::string& why, const std::string& advice) {
  skip(why);
  if (!has_kept_any_ && ++misfits_ == 1) advice_ = advice;
}

void Skips::merge(const Skips& later) {
  for (const OfInput& next : later.inputs_) {
    add_lines(next.input, 0);
    OfInput& last = inputs_.back();
    for (const auto& [line, why] : next.first) {
      if (last.first.size() < most_examples) last.first.push_back({last.lines + line, why});
    }
    last.lines += next.lines;
    last.skipped += next.skipped;
  }
  if (has_kept_any_) return;
  if (misfits_ == 0) advice_ = later.advice_;
  misfits_ += later.misfits_;
  has_kept_any_ = later.has_kept_any_;
}

void Skips::require_a_fit(const Skips& next, bool is_end_of_run) const {
  const std::uint64_t misfits = misfits_ + (has_kept_any_ ? 0 : next.misfits_);
  const bool none_fits = is_end_of_run && !has_kept_any_ && !next.has_kept_any_;
  if (misfits >= (none_fits ? 1 : most_misfits_at_start))
    throw UsageError(misfits_ > 0 ? advice_ : next.advice_);
}

void Skips::save(StateWriter& out) const { out(inputs_, has_kept_any_, misfits_, advice_); }

void Skips::load(StateReader& in) { in(inputs_, has_kept_any_, misfits_, advice_); }

}  // namespace headrace
