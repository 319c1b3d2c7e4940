#include "pipeline/io/surveying_source.hpp"

#include "pipeline/error.hpp"

namespace headrace {
namespace {

class FailedInput final : public Piece {
 public:
  explicit FailedInput(Fault fault) : fault_(std::move(fault)) {}

  [[nodiscard]] Bookmark start() const override { return {.input = fault_.input}; }
  Reading read(ChunkBuilder& /*chunk*/) override { return {.finished = true, .faults = {fault_}}; }
  void resume(const Bookmark& /*bookmark*/) override {}

 private:
  Fault fault_;
};

}  // namespace

std::function<void()> SurveyingSource::next_survey() {
  if (next_input_ == inputs_ || surveys_.size() == most_ahead_) return {};
  return [this, input = next_input_++, &survey = surveys_.emplace_back()] {
    try {
      survey.pieces = split(input);
    } catch (const InputError& error) {
      survey.pieces.push_back(std::make_unique<FailedInput>(Fault{input, error.what()}));
    }
    survey.done = stop_ == nullptr || !*stop_;
  };
}

bool SurveyingSource::is_ready() const {
  return surveys_.empty() ? next_input_ == inputs_ : surveys_.front().done.load();
}

std::unique_ptr<Piece> SurveyingSource::next_piece() {
  if (surveys_.empty()) return nullptr;
  Pieces& pieces = surveys_.front().pieces;
  std::unique_ptr<Piece> piece = std::move(pieces.at(0));
  pieces.pop_front();
  if (pieces.empty()) surveys_.pop_front();
  return piece;
}

}  // namespace headrace
