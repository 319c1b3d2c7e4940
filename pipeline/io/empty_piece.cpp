#include "pipeline/io/empty_piece.hpp"

namespace headrace {
namespace {

class EmptyPiece final : public Piece {
 public:
  EmptyPiece(Bookmark start, std::vector<Fault> faults)
      : start_(start), faults_(std::move(faults)) {}

  [[nodiscard]] Bookmark start() const override { return start_; }
  Reading read(ChunkBuilder& /*chunk*/) override { return {.finished = true, .faults = faults_}; }
  void resume(const Bookmark& /*bookmark*/) override {}

 private:
  Bookmark start_;
  std::vector<Fault> faults_;
};

}  // namespace

std::unique_ptr<Piece> make_empty_piece(Bookmark start) {
  return std::make_unique<EmptyPiece>(start, std::vector<Fault>());
}

std::unique_ptr<Piece> make_failed_piece(const Fault& fault) {
  return std::make_unique<EmptyPiece>(Bookmark::rest_of(fault.input), std::vector{fault});
}

}  // namespace headrace
