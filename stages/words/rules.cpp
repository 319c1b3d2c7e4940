#include "stages/words/rules.hpp"

#include <fmt/core.h>
#include <unicode/uchar.h>

#include <cctype>

#include "headrace/error.hpp"
#include "headrace/parts/input_stream.hpp"

namespace headrace::words {
namespace {

constexpr std::size_t most_stop_word_bytes = 16 << 20;

std::vector<std::uint32_t> character_table() {
  std::vector<std::uint32_t> table(kernels::tabled_characters);
  for (UChar32 code = 0; code < std::ssize(table); ++code)
    table[code] = (2 * u_tolower(code)) + ((U_GET_GC_MASK(code) & U_GC_P_MASK) != 0 ? 1 : 0);
  return table;
}

std::string read_list(const std::string& path) try {
  const Input input{.path = path};
  const std::unique_ptr<InputStream> stream = open_stream(input);
  std::string text;
  std::array<std::uint8_t, 4096> room{};
  for (InputStream::Step step; !step.ended; text += as_string(Bytes(room).first(step.size))) {
    if (text.size() > most_stop_word_bytes)
      throw InputError("is larger than 16 MiB, which is the limit");
    step = stream->read(room);
  }
  if (text.find('\0') != std::string::npos) throw InputError("is not text in UTF-8");
  if (const std::size_t comma = text.find(',');
      comma != std::string::npos && comma > 0 &&
      std::isspace(static_cast<unsigned char>(text[comma - 1])) == 0) {
    throw InputError("has commas between its words; put white space alone between them");
  }
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
} catch (const InputError& error) {
  throw UsageError(
      fmt::format(R"({}: {}; "stop_words" is a file of words, or a list such as [the, of])", path,
                  error.what()));
}

std::string stop_words_in(const Value& option) {
  if (option.is<std::string>()) return read_list(option.as<std::string>());
  std::string text;
  if (option.is_null()) return text;
  for (const Value& word : option.as<Value::List>()) text += word.as<std::string>() + ' ';
  return text;
}

}  // namespace

Rules::Rules(const StageSetup& setup) {
  kernels::Spelling& spelling = phrases.spelling;
  spelling = {setup.options["strip_punctuation"].as<bool>(), setup.options["lowercase"].as<bool>()};
  if (spelling.strips_punctuation || spelling.lowers) characters = character_table();
  spelling.characters = characters.data();

  const std::string listed = stop_words_in(setup.options["stop_words"]);
  kernels::KeyTable table;
  kernels::Phrases reader(phrases, [&](std::span<const Bytes> words) {
    for (const Bytes word : words) {
      table.add(kernels::Key::of(word, kernels::PhraseRules::stop_seed), 1,
                kernels::PhraseRules::stop_seed);
      stop_words.append(as_string(word)) += ' ';
    }
  });
  reader.add(bytes_of(listed));
  reader.finish();
  phrases.stop_words = std::move(table);
  phrases.words = setup.options["ngram"].as<std::int64_t>();
}

}  // namespace headrace::words
