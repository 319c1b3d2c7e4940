#include "pipeline/io/failed_piece.hpp"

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

std::unique_ptr<Piece> make_failed_piece(Fault fault) {
  return std::make_unique<FailedInput>(std::move(fault));
}

}  // namespace headrace
