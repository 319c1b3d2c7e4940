#include "pipeline/results/json.hpp"
#include "tests/support/each_device.hpp"

namespace headrace::test {
namespace {

class UnicodeWords : public OnEachDevice {
 protected:
  /// The words as "word=count", from the commonest down.
  std::string counted(const std::string& text,
                      const std::string& options = "strip_punctuation: true") {
    const Recipe recipe{
        "{type: text}",
        "{n: {type: word_count}, w: {type: word_frequency, split: unicode, " + options + "}}",
        {write_file("in.txt", text)},
        true};
    std::string all;
    run_here(recipe, {{"overwrite", "true"}})
        .stages.at(1)
        .tables.at(1)
        .for_each_row([&all](const Value::List& row) {
          all += row[0].as<std::string>() + '=' + to_json(row[1]) + ' ';
        });
    return all;
  }
};

TEST_P(UnicodeWords, SpellingsOfOneWordCountAsOne) {
  EXPECT_EQ(counted("Caf\u00E9 CAFE\u0301,\u3000caf\u00E9\u2003Straße STRASSE ﬁn fin don't Don’t "
                    "donʼt ‘don’t’ ΟΔΟΣ οδος \u1112\u1161\u11AB 한 \u212B å"),
            "don't=4 café=3 fin=2 strasse=2 å=2 οδοσ=2 한=2 ");
}

TEST_P(UnicodeWords, ScriptsWithoutSpacesAreCutIntoWords) {
  EXPECT_EQ(counted("我们喜欢Debian，我们喜欢学习。\n日本語を勉強する debian\n",
                    "stop_words: [を, DEBIAN]"),
            "喜欢=2 我们=2 debian，=1 する=1 勉強=1 学习=1 日本語=1 ");
}

TEST_P(UnicodeWords, PhrasesGoOnAcrossScriptsButNotAcrossDocuments) {
  EXPECT_EQ(counted("We 喜欢学习 it\n我们 ß\n", "ngram: 2"),
            "we 喜欢=1 喜欢 学习=1 学习 it=1 我们 ss=1 ");
}

TEST_P(UnicodeWords, CountTheSameHoweverManyNeedIcu) {
  for (const int lines : {1, 2047, 2048, 9000}) {
    std::string text;
    for (int line = 0; line < lines; ++line) text += "Straße — 学习。 the\n";
    const std::string count = '=' + std::to_string(lines) + ' ';
    EXPECT_EQ(counted(text), "strasse" + count + "the" + count + "学习" + count);
  }
}

TEST_P(UnicodeWords, AreCountedBehindAFilter) {
  const Outcome result =
      run_here({"{type: text}",
                "{f: {type: filter, keep: line != 1}, w: {type: word_frequency, split: unicode}}",
                {write_file("in.txt", "我们喜欢 one\nStraße STRASSE\n")}});
  EXPECT_EQ(to_json(values_of(result, "w")["total"]), "2");
  EXPECT_EQ(to_json(values_of(result, "w")["distinct"]), "1");
}

HEADRACE_ON_EACH_DEVICE(UnicodeWords);

}  // namespace
}  // namespace headrace::test
