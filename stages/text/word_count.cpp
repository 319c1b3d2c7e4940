#include "kernels/text/word_count.hpp"

#include "pipeline/stage.hpp"

namespace headrace {
namespace {

using kernels::WordTally;

class WordCount {
 public:
  static Declaration declare() {
    return {.type = "word_count",
            .summary = "Counts lines, words, characters and bytes, in total and for each input.",
            .accepts = {Kind::bytes},
            .order = Order::adjacent,
            .options = {{.name = "per_file",
                         .type = OptionType::boolean,
                         .description = "Print the whole table `files`, and put it in the JSON "
                                        "results. With `--out` it is written in any case.",
                         .fallback = false}},
            .results = {{"lines", "The line feeds."},
                        {"words", "The runs of anything but white space."},
                        {"chars", "The well-formed UTF-8 characters."},
                        {"bytes", "The bytes that the source gave."}},
            .tables = {{"files",
                        "A row for each input that did not fail: path, lines, words, "
                        "chars, bytes."}}};
  }

  explicit WordCount(const StageSetup& setup)
      : inputs_(&setup.inputs), per_file_(setup.options["per_file"].as<bool>()) {
    setup.require_memory(2 * sizeof(File) * inputs_->size());  // A vector doubles as it grows.
  }

  struct File {
    std::uint64_t input;
    WordTally tally;
  };

  struct State {
    std::vector<File> files;

    void append(const File& next) {
      if (files.empty() || files.back().input != next.input) return files.push_back(next);
      files.back().tally = kernels::join(files.back().tally, next.tally);
    }
    void merge(State&& later) {
      for (const File& file : later.files) append(file);
    }
    void save(StateWriter& out) const { out(files); }
    void load(StateReader& in) { in(files); }
  };

  void update(State& state, const Chunk& chunk) const {
    for (const Segment& segment : chunk.segments) {
      state.append({segment.input, kernels::count_words(segment.data, simd_)});
    }
  }

  struct Cuda {
    static void update(State& state, const Chunk& chunk, Gpu& gpu) {
      std::vector<Bytes> texts;
      for (const Segment& segment : chunk.segments) texts.push_back(segment.data);
      const std::span tallies = gpu.scratch<WordTally>(texts.size());
      kernels::cuda::count_words(gpu.stream(), texts, tallies);
      gpu.fetch(tallies, [&state, chunk](std::span<const WordTally> done) {
        for (std::size_t i = 0; i < done.size(); ++i) {
          state.append({chunk.segments[i].input, done[i]});
        }
      });
    }
  };

  [[nodiscard]] Report report(const State& state) const {
    WordTally total;
    for (const auto& [input, tally] : state.files) {
      total.lines += tally.lines;
      total.words += tally.words;
      total.chars += tally.chars;
      total.bytes += tally.bytes;
    }
    const auto for_each_row = [this, &state](const RowSink& take) {
      for (const auto& [input, t] : state.files) {
        if (!take({inputs_->at(input).path, t.lines, t.words, t.chars, t.bytes})) return;
      }
    };
    const auto by_default = inputs_->size() > 1 ? Table::Shown::first_rows : Table::Shown::nowhere;
    return {.values = {{"lines", total.lines},
                       {"words", total.words},
                       {"chars", total.chars},
                       {"bytes", total.bytes}},
            .tables = {{.name = "files",
                        .columns = {"path", "lines", "words", "chars", "bytes"},
                        .rows = state.files.size(),
                        .shown = per_file_ ? Table::Shown::whole : by_default,
                        .for_each_row = for_each_row}}};
  }

 private:
  const Inputs* inputs_;
  bool per_file_;
  kernels::Simd simd_ = kernels::chosen_simd();
};

HEADRACE_STAGE(WordCount);

}  // namespace
}  // namespace headrace
