// The four sets of rules, as a team applies them to one document.
#pragma once

#include <limits>

#include "kernels/quality/lines.hpp"
#include "kernels/quality/repeats.hpp"
#include "kernels/quality/words.hpp"

namespace headrace::kernels::quality {

template <class Team>
class Judge {
 public:
  /// `edited` needs a byte more than the text has. `values` may be null if no measure is wanted.
  constexpr Judge(const Settings& settings, const Room& room, std::uint8_t* edited, Values* values)
      : settings_(&settings), room_(room), edited_(edited), values_(values) {}

  /// Call it once. Every member gets the verdict.
  HEADRACE_ANYWHERE Verdict operator()(Text text, bool is_foreign) {
    is_foreign_ = is_foreign;
    verdict_.edited_size = text.size;
    HEADRACE_ROLLED
    for (std::size_t i = 0; settings_->wanted != 0 && Team::rank() == 0 && i < measures; ++i)
      (*values_)[i] = std::numeric_limits<double>::quiet_NaN();
    text_ = without_returns(text);
    for (std::uint32_t i = 0; i < settings_->rule_count && !verdict_.is_unjudged; ++i) {
      const Rule rule = settings_->rules[i];
      if (rule == Rule::gopher_repetition &&
          needs(Measure::repeated_paragraphs, Measure::repeated_10_grams))
        gopher_repetition();
      if (rule == Rule::gopher_quality && needs(Measure::content_words, Measure::stop_words))
        gopher_quality();
      if (rule == Rule::c4 && (verdict_.reason == Reason::none || settings_->wanted != 0)) c4();
      if (rule == Rule::fineweb && needs(Measure::terminal_lines, Measure::line_feed_ratio))
        fineweb();
    }
    return verdict_;
  }

 private:
  static constexpr Measure after(Measure first, std::uint32_t steps) {
    return static_cast<Measure>(static_cast<std::uint32_t>(first) + steps);
  }

  [[nodiscard]] constexpr bool is_open() const {
    return settings_->judges && verdict_.reason == Reason::none;
  }
  [[nodiscard]] constexpr bool wants(Measure first, Measure last) const {
    return (settings_->wanted &
            ((2U << static_cast<int>(last)) - (1U << static_cast<int>(first)))) != 0;
  }
  [[nodiscard]] constexpr bool wants(Measure measure) const { return wants(measure, measure); }
  [[nodiscard]] constexpr bool needs(Measure first, Measure last) const {
    return is_open() || wants(first, last);
  }

  constexpr void drop(Reason reason, double value = 0) {
    if (!is_open()) return;
    verdict_.reason = reason;
    verdict_.value = value;
  }

  /// Tests `part` over `whole`. A share of nothing is no value, and passes.
  HEADRACE_ANYWHERE void note(Measure measure, std::uint64_t part, std::uint32_t whole = 1) {
    if (whole == 0) return;
    const auto index = static_cast<std::size_t>(measure);
    const double value = static_cast<double>(part) / whole;
    if (wants(measure) && Team::rank() == 0) (*values_)[index] = value;
    if (is_foreign_ && (measure == Measure::word_length || measure == Measure::stop_words)) return;
    if (value < settings_->least[index]) drop(below(measure), value);
    if (value > settings_->most[index]) drop(above(measure), value);
  }

  [[nodiscard]] HEADRACE_ANYWHERE Text without_returns(Text text) const {
    const Text own = own_bytes<Team>(text);
    if (Team::any_bits(own.find('\r') < own.size ? 1 : 0) == 0) return text;
    return rewrite_lines<Team>(text, room_.joined, room_.plain,
                               [text](std::uint32_t begin, std::uint32_t end, std::uint8_t* to) {
                                 if (end > begin && end < text.size && text[end - 1] == '\r') --end;
                                 text.part(begin, end).copy_to(to);
                                 return end - begin;
                               });
  }

  /// The start of a long text, up to the end of a character.
  [[nodiscard]] constexpr Text compared_text() const {
    if (text_.size <= most_compared_bytes) return text_;
    std::uint32_t size = most_compared_bytes;
    while (size > most_compared_bytes - 3 && (text_[size] & 0xC0) == 0x80) --size;
    return text_.part(0, size);
  }

  HEADRACE_ANYWHERE static std::uint32_t chars_in(Text text) {
    return Team::sum(own_bytes<Team>(text).chars());
  }

  HEADRACE_ANYWHERE static std::uint32_t feeds_in(Text text) {
    const Text own = own_bytes<Team>(text);
    std::uint32_t feeds = 0;
    for (std::uint32_t at = own.find('\n'); at < own.size; at = own.find('\n', at + 1)) ++feeds;
    return Team::sum(feeds);
  }

  constexpr bool has_room_for(std::uint32_t items) {
    verdict_.is_unjudged |= items > room_.most_items;
    return !verdict_.is_unjudged;
  }

  /// How many different stop words are worth finding.
  [[nodiscard]] constexpr std::uint32_t stop_words_to_find() const {
    const double least = settings_->least[static_cast<std::size_t>(Measure::stop_words)];
    return wants(Measure::stop_words) || least >= 8
               ? 8
               : static_cast<std::uint32_t>(std::max(least, 0.0));
  }

  HEADRACE_ANYWHERE void count_words() {
    if (has_counts_) return;
    counts_ = count_words_in(own_words<Team>(text_), settings_->traits, stop_words_to_find());
    has_counts_ = true;
  }

  /// Fills Room::starts and Room::joined, and returns the number of words.
  HEADRACE_ANYWHERE std::uint32_t list_words(Text text) {
    const Text own = own_words<Team>(text);
    std::uint32_t words = 0;
    std::uint32_t bytes = 0;
    WordList list{.starts = room_.starts, .joined = room_.joined, .may_overrun = is_alone<Team>};
    if (!is_alone<Team>) {
      count_words();
      list.starts += Team::before(counts_.words, words);
      list.first_byte = Team::before(counts_.bytes, bytes);
      if (!has_room_for(words)) return 0;
    }
    counts_ = count_words_in(own, settings_->traits, stop_words_to_find(), list);
    has_counts_ = text.size == text_.size;
    if (is_alone<Team>) words = counts_.words;
    if (Team::rank() == 0) room_.starts[words] = is_alone<Team> ? counts_.bytes : bytes;
    Team::sync();
    return words;
  }

  struct Repeats {
    std::uint32_t items = 0;
    std::uint32_t repeats = 0;
    std::uint32_t chars = 0;

    HEADRACE_ANYWHERE void add(Text item, Tally<Team>& tally) {
      ++items;
      if (!tally.repeats(item)) return;
      ++repeats;
      chars += item.chars();
    }
  };

  /// Tests a measure of how many items are repeats, and the next one, of their characters.
  HEADRACE_ANYWHERE void note_repeats(Measure measure, const Repeats& own, std::uint32_t chars) {
    const std::uint32_t repeats = Team::sum(own.repeats);
    note(measure, repeats, repeats == 0 ? 1 : Team::sum(own.items));
    note(after(measure, 1), repeats == 0 ? 0 : Team::sum(own.chars), chars);
  }

  [[nodiscard]] HEADRACE_ANYWHERE Repeats own_paragraphs(Text text) const {
    std::uint32_t gaps = 0;
    for_own_lines<Team>(
        text, [&gaps](std::uint32_t begin, std::uint32_t end) { gaps += begin == end ? 1 : 0; });
    if (gaps = Team::sum(gaps); gaps == 0) return {};
    Tally<Team> tally(room_, gaps + 1, settings_->seed);
    Repeats own;
    for_own_lines<Team>(text, [&](std::uint32_t begin, std::uint32_t end) {
      if (begin == end || (begin > 0 && text[begin - 2] != '\n')) return;
      while (end < text.size && text[end + 1] != '\n') end = text.find('\n', end + 1);
      own.add(text.part(begin, end), tally);
    });
    return own;
  }

  [[nodiscard]] HEADRACE_ANYWHERE Repeats own_lines(Text text, std::uint32_t lines) const {
    Tally<Team> tally(room_, lines, settings_->seed);
    Repeats own;
    for_own_lines<Team>(text, [&](std::uint32_t begin, std::uint32_t end) {
      if (begin < end || begin == 0 || end == text.size) own.add(text.part(begin, end), tally);
    });
    return own;
  }

  HEADRACE_ANYWHERE void gopher_repetition() {
    const Text text = compared_text();
    const std::uint32_t chars = chars_in(text);
    if (chars == 0) return drop(Reason::empty);
    const std::uint32_t lines = feeds_in(text) + 1;
    if (!has_room_for(lines)) return;
    note_repeats(Measure::repeated_paragraphs, own_paragraphs(settings_->traits.trimmed(text)),
                 chars);
    note_repeats(Measure::repeated_lines, own_lines(text, lines), chars);
    if (!needs(Measure::top_2_gram, Measure::repeated_10_grams)) return;
    const std::uint32_t words = list_words(text);
    if (verdict_.is_unjudged) return;
    Runs<Team> runs(room_, words, settings_->seed);
    HEADRACE_ROLLED
    for (std::uint32_t length = 2; length <= 4; ++length)
      note(after(Measure::top_2_gram, length - 2), runs.chars_of_commonest(length), chars);
    if (!needs(Measure::repeated_5_grams, Measure::repeated_10_grams)) return;
    runs.list_suspects(5);
    HEADRACE_ROLLED
    for (std::uint32_t length = 5; length <= 10; ++length) {
      const Measure measure = after(Measure::repeated_5_grams, length - 5);
      if (needs(measure, measure)) note(measure, runs.repeated_chars(length), chars);
    }
  }

  HEADRACE_ANYWHERE void gopher_quality() {
    count_words();
    const std::uint32_t words = Team::sum(counts_.words);
    const std::uint32_t content_words = Team::sum(counts_.content_words);
    note(Measure::content_words, content_words);
    note(Measure::word_length, Team::sum(counts_.content_chars), content_words);
    note(Measure::hash_ratio, Team::sum(counts_.hashes), words);
    note(Measure::ellipsis_ratio, Team::sum(counts_.ellipses), words);
    std::uint32_t lines = 0;
    std::uint32_t bullets = 0;
    std::uint32_t ellipses = 0;
    for_own_lines<Team>(text_, [&](std::uint32_t begin, std::uint32_t end) {
      const Text line = settings_->traits.trimmed(text_.part(begin, end));
      const std::uint32_t last = std::max(line.size, 3U) - 3;
      lines += begin < text_.size ? 1 : 0;
      bullets += line.has_at(0, "-") || line.has_at(0, "\xE2\x80\xA2") ? 1 : 0;
      ellipses += line.has_at(last, "...") || line.has_at(last, "\xE2\x80\xA6") ? 1 : 0;
    });
    lines = Team::sum(lines);
    note(Measure::bullet_lines, Team::sum(bullets), lines);
    note(Measure::ellipsis_lines, Team::sum(ellipses), lines);
    note(Measure::letter_words, Team::sum(counts_.letter_words), words);
    note(Measure::stop_words,
         WordCounts{.stop_words = Team::any_bits(counts_.stop_words)}.different_stop_words());
  }

  /// The sentences of the text's lines, beside the first of each.
  [[nodiscard]] HEADRACE_ANYWHERE std::uint32_t further_sentences() const {
    std::uint32_t sentences = 0;
    for_own_lines<Team>(text_, [&](std::uint32_t begin, std::uint32_t end) {
      bool has_ended = false;
      WordSplitter(settings_->traits, text_.part(begin, end)).for_each([&](const Word& word) {
        const bool is_content = (word.traits & trait::content) != 0;
        sentences += has_ended && is_content ? 1 : 0;
        has_ended = (word.traits & trait::terminal) != 0 || (has_ended && !is_content);
      });
    });
    return Team::sum(sentences);
  }

  HEADRACE_ANYWHERE void c4() {
    const LineEditor editor(
        settings_->traits, settings_->lines,
        Team::any_bits(LineEditor::finds_in(text_, own_slice<Team>(text_.size))));
    std::uint32_t lines = 0;
    // The first line that drops the document gives the greatest number, with its reason at the end.
    std::uint64_t fault = 0;
    const Text text = text_;
    text_ = settings_->traits.trimmed(rewrite_lines<Team>(
        text, room_.joined, edited_, [&](std::uint32_t begin, std::uint32_t end, std::uint8_t* to) {
          Reason reason = Reason::none;
          const std::uint32_t size = editor.edit(text.part(begin, end), to, reason);
          if (reason != Reason::none && fault == 0)
            fault = (std::uint64_t{~begin} << 8) | static_cast<std::uint8_t>(reason);
          lines += size != line_is_dropped ? 1 : 0;
          return size;
        }));
    has_counts_ = has_counts_ && text_.size == text.size;
    verdict_.edited_begin = text_.data - edited_;
    verdict_.edited_size = text_.size;
    if (fault = Team::most(fault); fault != 0) drop(static_cast<Reason>(fault & 0xFF));
    lines = Team::sum(lines);
    constexpr Measure measure = Measure::sentence_count;
    if (wants(measure) ||
        (is_open() && lines < settings_->least[static_cast<std::size_t>(measure)]))
      note(measure, lines + further_sentences());
  }

  /// The number of words, or any lower one that is enough for so many line feeds.
  HEADRACE_ANYWHERE std::uint32_t words_beside(std::uint32_t feeds) {
    const double most = settings_->most[static_cast<std::size_t>(Measure::line_feed_ratio)];
    const double likely_bytes = 8 * (feeds + 1) / most;
    if (!has_counts_ && !wants(Measure::line_feed_ratio) && likely_bytes < text_.size) {
      const Text start = text_.part(0, text_.find(' ', static_cast<std::uint32_t>(likely_bytes)));
      std::uint32_t words = count_words_in(own_words<Team>(start), settings_->traits, 0).words;
      if (words = Team::sum(words); words > 0 && static_cast<double>(feeds) / words <= most)
        return words;
    }
    count_words();
    return Team::sum(counts_.words);
  }

  HEADRACE_ANYWHERE void fineweb() {
    const Traits traits = settings_->traits;
    std::uint32_t lines = 0;
    std::uint32_t terminal = 0;
    std::uint32_t short_ones = 0;
    for_own_lines<Team>(text_, [&](std::uint32_t begin, std::uint32_t end) {
      const Text line = text_.part(begin, end);
      if (traits.trimmed(line).size == 0) return;
      ++lines;
      terminal += traits.last_of(line).is(trait::terminal) ? 1 : 0;
      short_ones += line.size / 4 <= settings_->short_line_chars &&
                            line.chars() <= settings_->short_line_chars
                        ? 1
                        : 0;
    });
    if (lines = Team::sum(lines); lines == 0) return drop(Reason::empty);
    note(Measure::terminal_lines, Team::sum(terminal), lines);
    note(Measure::short_lines, Team::sum(short_ones), lines);
    if (!needs(Measure::copied_chars, Measure::line_feed_ratio)) return;

    const Text text = compared_text();
    const std::uint32_t feeds = feeds_in(text);
    if (!has_room_for(feeds + 1)) return;
    Tally<Team> tally(room_, feeds + 1, settings_->seed);
    Repeats own;
    for_own_lines<Team>(text, [&](std::uint32_t begin, std::uint32_t end) {
      if (traits.trimmed(text.part(begin, end)).size > 0) own.add(text.part(begin, end), tally);
    });
    const std::uint32_t copied = Team::sum(own.chars);
    note(Measure::copied_chars, copied, copied == 0 ? 1 : chars_in(text) - feeds);
    if (!needs(Measure::line_feed_ratio, Measure::line_feed_ratio)) return;
    const std::uint32_t all_feeds = text.size == text_.size ? feeds : feeds_in(text_);
    note(Measure::line_feed_ratio, all_feeds, words_beside(all_feeds));
  }

  const Settings* settings_;
  Room room_;
  std::uint8_t* edited_;
  Values* values_;
  bool is_foreign_ = false;
  /// The text as the next rule sees it, and this member's counts of its words.
  Text text_;
  WordCounts counts_;
  bool has_counts_ = false;
  Verdict verdict_;
};

}  // namespace headrace::kernels::quality
