#include <algorithm>
#include <chrono>
#include <random>
#include <stdexcept>
#include <thread>
#include <utility>

#include "headrace/source.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/test_types.hpp"

namespace headrace::test {
namespace {

std::atomic<int>& open_pieces() {
  static std::atomic<int> count = 0;
  return count;
}

class ErraticPiece final : public Piece {
 public:
  ErraticPiece(InputId input, const std::string& path) : input_(input), text_(read_file(path)) {
    most_open_pieces() = std::max(most_open_pieces().load(), ++open_pieces());
  }
  ErraticPiece(const ErraticPiece&) = delete;
  ErraticPiece& operator=(const ErraticPiece&) = delete;
  ~ErraticPiece() override { --open_pieces(); }

  [[nodiscard]] Bookmark start() const override { return {.input = input_}; }

  // A GPU offers to decode two in three, and then turns some of those down.
  [[nodiscard]] Needs needs() const override { return {.gpu_rate = input_ % 3 == 0 ? 0 : 1e9}; }
  bool move_to(Device& /*device*/) override { return input_ % 5 != 4; }
  bool use_threads(std::size_t /*threads*/) override { return input_ % 7 != 1; }

  Reading read(ChunkBuilder& chunk) override {
    if (random_() % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    const std::size_t end = std::min(text_.find_first_of("!#"), text_.size());
    if (offset_ == end) {  // Only now does it turn out how long the piece is.
      if (text_[end] == '#') throw std::runtime_error("the source broke");
      Reading last{.finished = true, .bookmark = {.offset = offset_}};
      if (end < text_.size()) last.faults.push_back({input_, "bad at " + std::to_string(end)});
      return last;
    }
    const bool stalls = !std::exchange(is_new_, false) && random_() % 8 == 0;
    const std::size_t size =
        stalls ? 0 : std::min(end - offset_, 1 + (random_() % chunk.space().size()));
    std::copy_n(&text_[offset_], size, chunk.space().begin());
    if (size > 0) chunk.add(input_, offset_, size);
    offset_ += size;
    return {.bookmark = {.offset = offset_}, .consumed = size};
  }

  void resume(const Bookmark& bookmark) override {
    offset_ = bookmark.offset;
    random_.seed(offset_ + input_);
  }

 private:
  InputId input_;
  std::string text_;
  std::size_t offset_ = 0;
  bool is_new_ = true;
  std::mt19937 random_{input_ + text_.size()};
};

class Erratic final : public Source {
 public:
  static Declaration declare() { return {.type = "erratic", .summary = "", .emits = Kind::bytes}; }

  explicit Erratic(const SourceSetup& setup)
      : inputs_(&setup.inputs), sessions_(setup.only_on_gpus ? 0 : 2) {}

  std::size_t add_device(Device& /*device*/) override { return sessions_; }

  std::unique_ptr<Piece> next_piece() override {
    if (next_ == inputs_->size()) return nullptr;
    const InputId input = next_++;
    return std::make_unique<ErraticPiece>(input, (*inputs_)[input].path);
  }

 private:
  const Inputs* inputs_;
  std::size_t sessions_;
  InputId next_ = 0;
};

}  // namespace

std::atomic<int>& most_open_pieces() {
  static std::atomic<int> most = 0;
  return most;
}

void add_erratic_source(Module& module) { add_source<Erratic>(module); }

}  // namespace headrace::test
