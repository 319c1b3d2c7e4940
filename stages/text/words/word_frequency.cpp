#include <fmt/core.h>

#include <cmath>
#include <ranges>

#include "kernels/words/device_table.hpp"
#include "stages/records/grouping/cell_keys.hpp"
#include "stages/text/words/ranking.hpp"
#include "stages/text/words/rules.hpp"

namespace headrace::words {
namespace {

using grouping::Counted;
using grouping::Counter;

using HardWords = kernels::cuda::PhraseTable::HardWords;

class WordFrequency {
 public:
  static constexpr Hooks hooks{Hook::version, Hook::cuda, Hook::cuda_collect, Hook::cuda_finish};

  static Declaration declare() {
    const auto flag = [](const char* name, const char* description, bool fallback) {
      return Option{.name = name,
                    .type = OptionType::boolean,
                    .description = description,
                    .fallback = fallback};
    };
    return {
        .type = "word_frequency",
        .summary = "Counts how often each word, or each run of words, occurs.",
        .accepts = {Kind::bytes},
        .boundary_for =
            [](const Value& options) {
              return options["ngram"] == 1 && options["by"].is_null() ? Boundary::word
                                                                      : Boundary::document;
            },
        .ignores_positions = true,
        .has_cuda_for =
            [](const Value& options) {
              return options["by"].is_null() &&
                     (options["ngram"] == 1 || options["split"] != "unicode");
            },
        .options =
            {{.name = "top",
              .type = OptionType::integer,
              .description = "How many of the most common words to report.",
              .fallback = 20,
              .min = 0,
              .max = 100'000},
             {.name = "by",
              .type = OptionType::expressions,
              .description =
                  "Count each group of documents apart. The tables then start with these "
                  "columns, and `top` has the most common words of each group."},
             {.name = "split",
              .type = OptionType::choice,
              .description = "`space` cuts words at white space. `unicode` also finds those of "
                             "scripts without spaces, "
                             "and counts as one the spellings that differ only in letter case, in "
                             "the way that accents are encoded, or in their apostrophe.",
              .fallback = "space",
              .choices = {"space", "unicode"}},
             flag("lowercase", "Count words in lower case.", false),
             flag("strip_punctuation", "Take punctuation off both ends of each word.", false),
             {.name = "stop_words",
              .type = OptionType::path_or_texts,
              .description = "Words to leave out: a list, or a file of them."},
             {.name = "ngram",
              .type = OptionType::integer,
              .description = "Count runs of this many consecutive words, within each document.",
              .fallback = 1,
              .min = 1,
              .max = 5},
             {.name = "min_count",
              .type = OptionType::integer,
              .description =
                  "Leave words that occur fewer times than this out of `top` and `words`.",
              .fallback = 1,
              .min = 1},
             flag("table", "Whether `--out`, C++ and Python get the table `words`.", true)},
        .check = check_groups,
        .results = {{"total", "How many words were counted.", "Words counted"},
                    {"distinct",
                     "How many different words were counted. With `by`, a word counts once for "
                     "each of its groups.",
                     "Different words", InReport::headline}},
        .tables = {{"top",
                    "The most common words, with ties in byte order. The results have them too, or "
                    "with `by` the first 1,000 rows.",
                    {"word", "count"}},
                   {"words",
                    "All the words, from the most common down. With `by`, they are listed group by "
                    "group.",
                    {"word", "count"}}},
        .files = {{plot_name,
                   "A plot of each word's count against its rank, on logarithmic axes."}}};
  }

  explicit WordFrequency(const StageSetup& setup)
      : rules_(setup),
        terms_(setup, rules_.stop_word_bytes),
        groups_(setup.expressions("by")),
        ranking_(setup, groups_, terms_),
        folder_(setup.folder) {}

  struct State : Counter {
    /// Set if a GPU has ranked the words, and filled the tables.
    std::optional<Ranking::Spectrum> ranked;

    explicit State(const WordFrequency& stage) : Counter(stage.terms_) {}
  };

  void update(State& state, const Chunk& chunk) const {
    if (!groups_.empty()) return count_by_group(state, chunk);
    count(state, chunk.data, ends_of(chunk));
  }

  class Cuda {
   public:
    Cuda(const WordFrequency& stage, Gpu& gpu)
        : stage_(&stage),
          table_(on_device(stage.rules_, gpu), stage.rules_.phrases.words,
                 bytes_of(stage.rules_.stop_words), gpu.memory() / 2) {}

    void update(State& state, const Chunk& chunk, Gpu& gpu) const {
      const std::vector<std::uint32_t> ends = stage_->ends_of(chunk);
      const auto breaks = std::span(ends.begin(), std::ranges::find(ends, chunk.data.size()));
      const std::span<HardWords> hard =
          stage_->rules_.knows_unicode ? gpu.scratch<HardWords>(1) : std::span<HardWords>();
      const auto claim =
          table_.count(gpu.stream(), chunk.data, gpu.send<std::uint32_t>(breaks), hard.data());
      if (claim) {
        gpu.fetch(table_.usage(),
                  [this, claim = *claim](auto usage) { table_.settle(claim, usage[0]); });
        if (hard.empty()) return;
      }
      const auto text = std::make_shared<Bytes>(chunk.host_data);
      if (text->empty()) gpu.fetch(chunk.data, [text](Bytes copy) { *text = copy; });
      gpu.fetch(hard, [this, &state, text, ends, is_counted = claim.has_value()](auto listed) {
        if (is_counted && listed[0].count <= HardWords::most)
          return stage_->count_listed(state, *text, listed[0]);
        // Emptying a full table again and again would cost more than counting on the host does.
        stage_->count(state, *text, ends, /*only_hard_words=*/is_counted);
      });
    }

    void collect(State& state, Gpu& /*gpu*/) {
      const Counter::Terms& terms = stage_->terms_;
      std::vector<Counter> parts;
      while (parts.size() < terms.threads) parts.emplace_back(terms);
      table_.flush(parts.size(), [&](const auto& empty_part) {
        in_parallel(parts.size(), [&](std::size_t part) {
          empty_part(part, std::bind_front(&Counter::add_records, &parts[part]));
        });
      });
      for (Counter& part : parts) state.merge(std::move(part));
    }

    /// Brings the host's counts to the device and ranks all the words there, if there is room.
    void finish(State& state, Gpu& gpu) {
      if (!table_.is_full() && state.bytes() < gpu.memory() / 16) move_to_the_device(state);
      const Ranking& ranking = stage_->ranking_;
      const auto add_rows = [add_row = ranking.row_adder()](Bytes records) {
        for (; !records.empty(); records = records.subspan(Counted::read(records.data()).bytes()))
          add_row(Counted::read(records.data()));
      };
      if (state.bytes() == 0)
        state.ranked =
            table_.rank({ranking.most_listed(), ranking.min_count(), add_rows}, gpu.memory() / 2);
      if (!state.ranked) collect(state, gpu);
    }

   private:
    static kernels::Spelling on_device(const Rules& rules, Gpu& gpu) {
      kernels::Spelling spelling = rules.phrases.spelling;
      spelling.characters = gpu.resident(rules.characters).data();
      spelling.leaves_hard_words = rules.knows_unicode;
      return spelling;
    }

    /// Leaves in the state only the counts for which the table has no room.
    void move_to_the_device(State& state) {
      Counter left(stage_->terms_);
      std::mutex mutex;
      state.drain([&](const std::vector<Counted>& records) {
        if (table_.add(records)) return;
        const std::scoped_lock lock(mutex);
        for (const Counted& record : records) left.add(record);
      });
      state.merge(std::move(left));
    }

    const WordFrequency* stage_;
    mutable kernels::cuda::PhraseTable table_;
  };

  [[nodiscard]] Report report(State& state) const {
    Report report;
    if (const auto note = state.note_on_spill()) report.notes.push_back(*note);
    const Ranking::Spectrum spectrum = state.ranked ? *state.ranked : ranking_.list(state);

    std::uint64_t total = 0;
    std::uint64_t distinct = 0;
    Plot::Series steps;
    for (const auto& [count, keys] : std::views::reverse(spectrum)) {
      for (const std::uint64_t rank : {distinct + 1, distinct + keys})
        steps.points.push_back({std::log10(rank), std::log10(count)});
      total += count * keys;
      distinct += keys;
    }
    if (folder_ != nullptr) {
      folder_->write(
          plot_name,
          folder_->painter().png(Plot{
              .title = rules_.phrases.words == 1
                           ? "How often each word occurs"
                           : fmt::format("How often each {}-gram occurs", rules_.phrases.words),
              .x_label = "rank",
              .y_label = "count",
              .series = {steps},
              .x_scale = Plot::Scale::powers,
              .y_scale = Plot::Scale::powers}));
    }
    report.values = {{"total", total}, {"distinct", distinct}};
    return report;
  }

 private:
  static constexpr const char* plot_name = "rank_frequency.png";

  static std::string check_groups(const Value& options, Kind kind) {
    const Value& by = options["by"];
    if (by.is_null()) return "";
    if (kind != Kind::documents)
      return R"(has "by", which needs documents; use the source text or jsonl)";
    if (by.find("word") == nullptr && by.find("count") == nullptr) return "";
    return R"(has its own columns "word" and "count", so give that of "by" another name, as in by: {other: count})";
  }

  /// No phrase spans one of the `ends`.
  void count(State& state, Bytes text, std::span<const std::uint32_t> ends,
             bool only_hard_words = false) const {
    kernels::Phrases phrases(rules_.phrases,
                             [&state](std::span<const Bytes> keys) { state.add(keys); });
    std::uint32_t start = 0;
    for (const std::uint32_t end : ends)
      rules_.add(text.first(end).subspan(std::exchange(start, end)), phrases, only_hard_words);
    phrases.finish();
  }

  void count_listed(State& state, Bytes text, const HardWords& hard) const {
    if (hard.count == 0) return;
    kernels::Phrases phrases(rules_.phrases,
                             [&state](std::span<const Bytes> keys) { state.add(keys); });
    for (const auto [begin, end] : std::span(hard.places).first(hard.count))
      rules_.add(text.first(end).subspan(begin), phrases);
    phrases.finish();
  }

  void count_by_group(State& state, const Chunk& chunk) const {
    grouping::KeyBatch batch;
    const auto count_batch = [&] {
      state.add(batch.keys());
      batch.clear();
    };
    std::string group;
    kernels::Phrases phrases(rules_.phrases, [&](std::span<const Bytes> words) {
      for (const Bytes word : words) {
        batch.add(group, as_string(word));
        if (batch.is_full()) count_batch();
      }
    });
    for_each_row(groups_, chunk, chunk.selection,
                 [&](std::uint32_t record, std::span<const Cell> cells) {
                   group.clear();
                   for (const Cell& cell : cells) grouping::append_cell(cell, group);
                   rules_.add(chunk.text_of(record), phrases);
                   phrases.finish();
                 });
    count_batch();
  }

  /// Returns the offsets in the chunk that no phrase may cross: the ends of its segments or
  /// documents.
  [[nodiscard]] std::vector<std::uint32_t> ends_of(const Chunk& chunk) const {
    std::vector<std::uint32_t> ends;
    if (rules_.phrases.words == 1) {
      for (const Segment& segment : chunk.segments)
        ends.push_back(segment.data.data() + segment.data.size() - chunk.data.data());
      return ends;
    }
    for (const Document& document : chunk.documents)
      ends.push_back(document.offset + document.size);
    ends.push_back(chunk.data.size());
    return ends;
  }

  Rules rules_;
  Counter::Terms terms_;
  std::vector<NamedExpression> groups_;
  Ranking ranking_;
  const StageFolder* folder_;
};

HEADRACE_STAGE(WordFrequency);

}  // namespace
}  // namespace headrace::words
