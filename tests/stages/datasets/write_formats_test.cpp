#include <fmt/core.h>

#include <random>

#include "tests/stages/datasets/datasets.hpp"
#include "tests/support/shell.hpp"

namespace headrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string numbered_records(int first, int count) {
  std::mt19937 random(first);
  std::string lines;
  for (int n = first; n < first + count; ++n)
    lines += fmt::format("{{\"n\":{},\"text\":\"{:x} {}\"}}\n", n, random(),
                         std::string(random() % 60, 'x'));
  return lines;
}

class WriteFormats : public OnDatasets {};

TEST_F(WriteFormats, AFileThatChangesItsFormatGetsANameOfItsOwn) {
  for (const char* const name : {"a.jsonl", "a.txt", "b.ndjson", "c.0001"})
    write_file(std::string("d/") + name, "{\"text\":\"x\"}\n");
  write_file("d/a.json", "[{\"text\":\"x\"}]");
  write({"d"}, "");
  EXPECT_THAT(tree_of("out/w"),
              ElementsAre("a.json.jsonl", "a.jsonl", "a.txt", "b.ndjson", "c.0001"));
  write({"d/a.jsonl", "d/b.ndjson"}, "compression: zstd");
  EXPECT_THAT(tree_of("out/w"), ElementsAre("a.jsonl.zst", "b.ndjson.zst"));
  write({"d"}, "format: parquet");
  EXPECT_THAT(tree_of("out/w"), ElementsAre("a.json.parquet", "a.jsonl.parquet", "a.txt.parquet",
                                            "b.parquet", "c.0001.parquet"));
}

TEST_F(WriteFormats, AFolderOfSparkKeepsItsNameAndPartsAreToldToKeepItsColumn) {
  write_file("d/a.jsonl", "{\"text\":\"x\"}\n");
  write_file("d/a.parquet/lang=en/b.jsonl", "{\"text\":\"y\"}\n");
  write({"d"}, "format: parquet");
  EXPECT_THAT(tree_of("out/w"),
              testing::IsSupersetOf({"a.jsonl.parquet", "a.parquet/lang=en/b.parquet"}));
  write_file("d/a.parquet/lang=zh/b.jsonl", "");
  const std::string note = write({"d/a.parquet"}, "size: 1MB").stages.at(0).report.notes.at(0);
  EXPECT_THAT(write({"d/a.parquet"}, "size: 1MB, " + note.substr(note.find("columns: ")))
                  .stages.at(0)
                  .report.notes,
              testing::IsEmpty());
  EXPECT_EQ(read_file("out/w/part-00000.jsonl"), "{\"text\":\"y\",\"lang\":\"en\"}\n");
}

TEST_F(WriteFormats, PartsDoNotMixTheSplitsOfADataSetUnlessTheyAreToldTo) {
  const std::string record = "{\"text\":\"x\"}\n";
  for (const auto& [name, training, held_out] :
       {std::tuple<std::string, std::string, std::string>{"a", "train-00000-of-00001",
                                                          "validation-00000-of-00001"},
        {"b", "Train/0", "TEST/0"},
        {"c", "c4-train.001", "train/c4_dev2"}}) {
    write_file(name + "/" + training + ".jsonl", record);
    write_file(name + "/" + held_out + ".jsonl", record);
    const std::string input = name;
    for (const std::string options : {"size: 1MB", "shuffle: 1"})
      EXPECT_THAT([&] { write({input}, options); }, fails_with(held_out + ".jsonl"));
    write({input}, "size: 1MB, mix_splits: true");
    EXPECT_EQ(read_file("out/w/part-00000.jsonl"), record + record);
    write({input}, "");
  }
  // These are no splits: a name says nothing, or only the shared folder has such a name.
  write_file("a/trains.jsonl", record);
  write_file("test/train-0.jsonl", record);
  write_file("test/train-1.jsonl", record);
  for (const auto& [input, documents] : {std::pair("a", 3U), {"test", 2U}}) {
    write({input}, "size: 1MB");
    EXPECT_EQ(read_file("out/w/part-00000.jsonl").size(), documents * record.size());
  }
}

// The first pass would stop at the bad record.
TEST_F(WriteFormats, MixedSplitsAreRefusedBeforeAnEarlierPass) {
  write_file("d/train.jsonl", "{\"text\":\"x\"}\n{bad\n");
  write_file("d/test.jsonl", "{\"text\":\"x\"}\n");
  write_file("job.yaml",
             "{source: {type: jsonl}, run: {on_error: stop},"
             " stages: {u: {type: dedup}, w: {type: write, size: 1MB}}}");
  EXPECT_THAT(shell("headrace run job.yaml d --out out").err, testing::HasSubstr("mix_splits"));
}

TEST_F(WriteFormats, CsvHasAColumnForEveryKeyAndGuardsFormulas) {
  write_file("a.jsonl",
             "{\"text\":\"=1+1\",\"m\":{\"a\":-1}}\n{\"text\":\"\",\"l\":[1,\"x\"],\"m\":null}\n");
  EXPECT_THAT(write({"a.jsonl"}, "format: csv").stages.at(0).report.notes,
              ElementsAre(HasSubstr("in front of 1 text")));
  EXPECT_EQ(read_file("out/w/a.csv"), "text,m.a,l\n'=1+1,-1,\n\"\",,\"[1,\"\"x\"\"]\"\n");
  write({"a.jsonl"}, "format: csv, guard_formulas: false");
  EXPECT_THAT(read_file("out/w/a.csv"), HasSubstr("\n=1+1,"));
}

TEST_F(WriteFormats, PlainTextBecomesJsonWhereItNeedsKeys) {
  write({write_file("a.txt", "one\r\ncaf\xE9")}, "columns: [line]");
  EXPECT_EQ(read_file("out/w/a.jsonl"),
            "{\"text\":\"one\",\"line\":1}\n{\"text\":\"caf\xEF\xBF\xBD\",\"line\":2}\n");
}

TEST_F(WriteFormats, OptionsThatDoNotFitAreRefused) {
  write_file("a.jsonl", "{}");
  for (const auto& [options, part] : {std::pair{"format: png", "jsonl, parquet, csv or megatron"},
                                      {"format: parquet, compression: xz", "Parquet has no xz"},
                                      {"format: csv, compression: snappy", "only Parquet"},
                                      {"level: 9", "needs compression: zstd"}})
    EXPECT_THAT(refusals_of([&, own = options] { write({"a.jsonl"}, own); }),
                ElementsAre(HasSubstr(part)));
}

TEST_F(WriteFormats, PartsHaveNothingOfACorruptInput) {
  write_file("b.jsonl", numbered_records(0, 20000));
  shell("gzip b.jsonl");
  std::string bytes = read_file("b.jsonl.gz");
  bytes[bytes.size() - 6] ^= 1;
  write({write_file("a.jsonl", "{\"n\":1}"), write_file("b.jsonl.gz", bytes),
         write_file("c.jsonl", "{\"n\":2}")},
        "size: 100KB", {{"chunk_size", "64KiB"}});
  EXPECT_THAT(tree_of("out/w"), ElementsAre("part-00000.jsonl"));
  EXPECT_EQ(read_file("out/w/part-00000.jsonl"), "{\"n\":1}\n{\"n\":2}\n");
}

TEST_F(WriteFormats, ACorruptInputHasNoSayInTheColumns) {
  std::string lines;
  for (int line = 0; line < 20000; ++line)
    lines += "{\"ghost\":1,\"id\":1.5,\"n\":\"x\",\"text\":\"bad\"}\n";
  shell("gzip " + write_file("b.jsonl", lines));
  std::string bytes = read_file("b.jsonl.gz");
  bytes[bytes.size() - 6] ^= 1;
  write_file("b.jsonl.gz", bytes);
  write_file("a.jsonl", R"({"id":3,"n":7,"text":"good"})");
  write_file("c.jsonl", R"({"id":4,"text":"fine","more":true})");
  const auto files_from = [this](const std::vector<std::string>& paths,
                                 const std::string& options) {
    write(paths, options, {{"chunk_size", "64KiB"}});
    std::map<std::string, std::string> files;
    for (const std::string& name : tree_of("out/w")) files[name] = read_file("out/w/" + name);
    return files;
  };
  for (const char* const options : {"format: parquet", "format: parquet, size: 1MB", "format: csv",
                                    "format: csv, shuffle: 1"}) {
    EXPECT_EQ(files_from({"a.jsonl", "b.jsonl.gz", "c.jsonl"}, options),
              files_from({"a.jsonl", "c.jsonl"}, options))
        << options;
  }
}

TEST_F(WriteFormats, TinyInputsShareThePagesOfAPart) {
  for (int file = 0; file < 300; ++file)
    write_file("in/" + std::to_string(1000 + file) + ".jsonl", numbered_records(file, 1));
  shell("cat in/* > all.jsonl");
  write({"all.jsonl"}, "format: parquet, size: 100MB");
  const std::string from_one = read_file("out/w/part-00000.parquet");
  write({"in"}, "format: parquet, size: 100MB");
  EXPECT_TRUE(read_file("out/w/part-00000.parquet") == from_one);
}

/// The format of the inputs, and the options of `write`.
class WrittenAs : public OnDatasets,
                  public testing::WithParamInterface<std::pair<std::string, std::string>> {
 protected:
  void SetUp() override {
    for (int file = 0; file < 3; ++file)
      write_file(fmt::format("json/{}.jsonl", file), numbered_records(file * 3000, 3000));
    write({"json"}, "format: " + GetParam().first + ", size: 60KB");
    std::filesystem::rename("out/w", "in");
    std::filesystem::remove_all("out");
  }

  void expect_the_kept_records() {
    std::filesystem::remove_all("written");
    std::filesystem::rename("out/w", "written");
    std::filesystem::remove_all("out");
    const std::string wanted = run_rows("json", "{type: filter, keep: n % 7 > 0}");
    EXPECT_TRUE(run_rows("written", "{type: filter, keep: n >= 0}") == wanted);
    const std::vector<std::string> files = tree_of("written");
    for (std::size_t i = 0;
         GetParam().second.find("size") != std::string::npos && i + 1 < files.size(); ++i)
      EXPECT_NEAR(std::filesystem::file_size("written/" + files[i]), 30'000, 3000) << files[i];
    EXPECT_GT(files.size(), 1);
  }

  std::string run_rows(const std::string& path, const std::string& filter) {
    const Outcome result =
        run_with(registry, {"{type: dataset}",
                            "{f: " + filter + ", t: {type: table, columns: [n, text]}}",
                            {path},
                            true});
    EXPECT_THAT(outcomes_of(result), testing::Each("ok"));
    std::string rows = read_file("out/t/rows.csv");
    std::filesystem::remove_all("out");
    return rows;
  }

  Recipe recipe{"{type: dataset}",
                "{f: {type: filter, keep: n % 7 > 0}, w: {type: write, " + GetParam().second + "}}",
                {"in"},
                true};
};

INSTANTIATE_TEST_SUITE_P(Each, WrittenAs,
                         testing::ValuesIn(std::vector<WrittenAs::ParamType>{
                             {"parquet", ""},
                             {"parquet", "size: 30KB, compression: snappy"},
                             {"parquet", "columns: {half: n / 2}"},
                             {"parquet", "format: csv, size: 30KB"},
                             {"jsonl", "format: parquet"},
                             {"jsonl", "format: parquet, size: 30KB"},
                             {"jsonl", "size: 30KB, compression: gzip"},
                             {"csv", "size: 30KB"}}));

TEST_P(WrittenAs, InOneRunAfterPausesAndInShards) {
  run_with(registry, recipe);
  expect_the_kept_records();
  EXPECT_GT(run_with_pauses(registry, recipe,
                            {{{"chunk_size", "48KiB"}, {"threads", "1"}},
                             {{"chunk_size", "30KiB"}, {"threads", "2"}, {"memory", "16MiB"}}})
                .pauses,
            1);
  expect_the_kept_records();
  run_in_shards(registry, recipe, 4);
  expect_the_kept_records();
  merge_as_a_tree(registry, {4, 2});
  expect_the_kept_records();
}

}  // namespace
}  // namespace headrace::test
