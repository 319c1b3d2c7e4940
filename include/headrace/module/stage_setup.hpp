#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <stdexcept>

#include "headrace/data/rows.hpp"
#include "headrace/data/schema.hpp"
#include "headrace/io/shard_range.hpp"
#include "headrace/module/deciding.hpp"
#include "headrace/module/expressions.hpp"
#include "headrace/module/stage_folder.hpp"
#include "headrace/state/spool.hpp"
#include "headrace/state/table.hpp"

namespace headrace {

/// What a stage is made from.
struct StageSetup {
  /// Every declared option, checked, by name.
  const Value& options;
  /// The kind of record that the stage is fed: a kind that it accepts, or a kind that reads as one
  /// of those.
  Kind kind;
  /// For frames: their colour format, and what the stages downstream read of this stage's output.
  Colour colour;
  Views wanted;
  /// The layout of the rows, or of frames that are read as rows.
  RowLayout rows;
  /// The run's inputs, which outlive the stage.
  const Inputs& inputs;
  /// The stage's share of the memory budget. Its states must spill, or throw, when they reach it.
  std::uint64_t memory;
  /// The run's total memory budget, for error messages.
  std::uint64_t budget;
  /// One Table for each table that the stage declares. The tables outlive the stage.
  std::span<Table> tables;
  /// Whether anything will read more rows of the tables than are shown.
  bool keeps_tables;
  /// The folder for the stage's files other than tables. Null if the run has no output folder. It
  /// outlives the stage.
  const StageFolder* folder;
  /// An empty Spool, for each state to copy.
  Spool spool;
  /// The file for any other data that outgrows the stage's share of memory. It outlives the stage.
  SpillFile& spill;
  /// No more updates than this run at once.
  std::size_t threads;
  /// A random seed, which stays the same after a resume.
  std::uint64_t seed;
  /// Whether the run is one shard of a job. A file that several shards write is joined end to end,
  /// so in a shard `update` writes only whole files.
  bool is_shard;
  /// The part of the inputs that the run reads.
  ShardRange stretch;
  /// Set when the run is being stopped, and may be null. A stage that takes long to make throws
  /// Interrupted then.
  const std::atomic<bool>* stop = nullptr;
  /// Whether an input that has ended is `failed`: it had an error and gave no data, though it may
  /// have given empty segments. Only `commit` and `report` may ask.
  std::function<bool(InputId)> has_failed = {};
  /// The lists of a stage that has a first pass, which outlive it. They are empty in a merge.
  Lists* lists = nullptr;
  /// The columns that the stage has declared in `reads` and `reads_for`, in that order.
  Schema schema = {};
  /// The columns that the stage has declared in `adds` and `adds_for`, in that order.
  std::vector<ColumnField> adds = {};
  /// The names of all the columns of the stage's input, whether it reads them or not, and of the
  /// keys that it reads.
  std::vector<std::string> names_above = {};
  /// For each column of the stage's Annotations, whether anything reads it. The stage need not
  /// fill the others. A first pass is told this of its stage.
  std::vector<bool> is_read = {};
  /// Set if an earlier pass has shown that the stage keeps every record that it will be given. It
  /// then need not judge them.
  bool keeps_all = false;
  /// The most records in a chunk that has the given number of bytes of room.
  std::function<std::size_t(std::size_t)> most_records = {};
  /// Compiles the entries of an option of the type `expressions`. Call it in the constructor.
  std::function<std::vector<NamedExpression>(const StageSetup&, std::string_view)> compile = {};

  [[nodiscard]] std::vector<NamedExpression> expressions(std::string_view option) const {
    return compile(*this, option);
  }
  /// Throws unless the stage has declared that it reads the column.
  [[nodiscard]] ColumnReader column(std::string_view name) const;

  /// Throws UsageError if `bytes` are more than the stage's share. `or_else` is another remedy for
  /// the message to suggest.
  void require_memory(std::uint64_t bytes, std::string_view or_else) const;

  /// Only the tables that the stage asks for here are part of its result.
  [[nodiscard]] Table& table(std::string_view name) const {
    const auto found = std::ranges::find(tables, name, &Table::name);
    if (found == tables.end()) throw std::logic_error("it declares no table " + std::string(name));
    found->open();
    return *found;
  }
};

}  // namespace headrace
