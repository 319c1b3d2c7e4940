#include "pipeline/plan/stages.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "headrace/error.hpp"
#include "headrace/module/service.hpp"
#include "pipeline/results/later_writes.hpp"

namespace headrace {
namespace {

/// Readers end a chunk of short lines early, and no useful record of JSON is shorter than this.
constexpr std::size_t least_document_bytes = 8;

Schema schema_of(const std::vector<ColumnRead>& reads, Kind kind) {
  Schema schema{.kind = kind};
  for (const ColumnRead& read : reads) schema.add(read.column);
  return schema;
}

Schema declared_columns_of(const StageConfig& stage) {
  Schema schema{.kind = stage.kind, .text_key = stage.columns.text_key};
  for (ColumnRead read : stage.columns.reads) {
    if (read.type != ColumnType::any) read.column.type = read.type;
    schema.add(read.column);
  }
  return schema;
}

std::vector<bool> columns_read_of(const Plan& plan, std::size_t stage) {
  const StageColumns& columns = plan.config.stages[stage].columns;
  if (columns.added.empty()) return plan.config.stages[stage].is_read_later;
  std::vector<bool> is_read(columns.added.size());
  for (std::size_t i = 0; i < is_read.size(); ++i) is_read[i] = plan.is_needed(columns.added[i]);
  if (columns.new_text)
    is_read[*columns.new_text] =
        std::ranges::count(plan.stages, plan.stages[stage].output, &Plan::Stage::input) > 0;
  return is_read;
}

std::vector<NamedExpression> compile(const Plan& plan, const StageConfig& stage,
                                     const StageSetup& setup, std::string_view option) {
  std::vector<NamedExpression> all;
  for (const BoundExpression& each : stage.columns.expressions) {
    if (each.option->name != option) continue;
    NamedExpression& named =
        all.emplace_back(NamedExpression{each.name, each.checked.resolved, {}, each.checked.type});
    if ((each.slot && !plan.is_needed(*each.slot)) || is_left_to_the_stage(each)) continue;
    const ColumnType wanted = each.slot ? each.checked.type : each.option->gives;
    named.expression = service<Expressions>().compile(named.text, schema_of(each.reads, stage.kind),
                                                      wanted, setup);
  }
  return all;
}

}  // namespace

Stages::Stages(const Setup& setup, Shapes shapes)
    : plan_(&setup.plan),
      views_(plan_->config),
      shapes_(std::move(shapes)),
      memory_(setup.memory),
      row_bytes_(plan_->edges.size()),
      tables_(plan_->stages.size()),
      spill_(setup.spill),
      stages_(plan_->stages.size()) {
  if (plan_->config.kind == Kind::rows) row_bytes_[0] = shapes_.of_source().shape.bytes();
  for (const std::size_t index : plan_->config.order) as_stage(index, [&] { make(index, setup); });
}

// A spool gets little memory, since every chunk in flight and every open piece may have a state
// with a few spools.
std::size_t Stages::spool_bytes(std::uint64_t share) {
  return std::clamp<std::uint64_t>(share / 512, 4 << 10, 256 << 10);
}

void Stages::make(std::size_t index, const Setup& setup) {
  const StageConfig& stage = config(index);
  const RunOptions& run = plan_->config.run;
  const bool has_folder = setup.out != nullptr && stage.role == Role::own;
  const bool keeps_tables = has_folder || (run.keeps_tables && stage.role == Role::own);
  for (const TableField& field : stage.type->declaration.tables)
    tables_[index].emplace_back(field, keeps_tables, spill_);
  if (has_folder) folders_.emplace_back(*setup.out, stage.name);
  const FramePlan::Stage& views = views_.stages[index];
  const std::uint64_t share = plan_->share_of(index, memory_);
  Lists* lists = nullptr;
  if (stage.decides() || stage.role == Role::for_a_decision) {
    lists = &setup.lists->try_emplace(stage.name, *spill_).first->second;
    lists->space().limit = std::max(lists->space().limit, share / 2);
  }
  stages_[index] = stage.type->make(
      {.options = stage.options,
       .kind = stage.kind,
       .colour = views.colour,
       .wanted = views.wanted,
       .rows = shapes_.of_input(stage, views.colour),
       .inputs = setup.inputs,
       .memory = share,
       .budget = setup.budget,
       .tables = tables_[index],
       .keeps_tables = keeps_tables,
       .folder = has_folder ? &folders_.back() : nullptr,
       .spool = Spool(*spill_, spool_bytes(share)),
       .spill = *spill_,
       .threads = setup.threads,
       .seed = setup.seed,
       .is_shard = run.shard.has_value(),
       .stretch = ShardRange(setup.inputs, run.shard.value_or(Shard{})),
       .stop = setup.stop,
       .has_failed = setup.has_failed,
       .lists = lists,
       .schema = declared_columns_of(stage),
       .adds = stage.columns.declared,
       .names_above = stage.columns.names_above,
       .is_read = columns_read_of(*plan_, index),
       .keeps_all = stage.keeps_all,
       .most_records = std::bind_front(&Stages::most_records, this, plan_->stages[index].input),
       .compile = std::bind_front(compile, std::cref(*plan_), std::cref(stage))});
  shapes_.add(index, stage, *stages_[index]);
  if (stage.type->declaration.emits == Kind::rows)
    row_bytes_[plan_->stages[index].output] = stages_[index]->output_shape().bytes();
}

std::size_t Stages::most_records(EdgeId edge, std::size_t bytes) const {
  const Kind kind = plan_->edges[edge].kind;
  if (kind == Kind::frames || kind == Kind::shots) return ChunkBuilder::most_segments;
  if (kind == Kind::rows) return bytes / std::max<std::uint64_t>(1, row_bytes(edge));
  return kind == Kind::documents ? (bytes / least_document_bytes) + 1 : 0;
}

StageOutcome Stages::finish(std::size_t stage, AnyState& totals) {
  if (config(stage).role == Role::replayed) return {};
  Report report;
  as_stage(stage, [&] {
    stages_[stage]->commit(totals);  // States with no order have only now joined the totals.
    report = stages_[stage]->report(totals);
  });
  std::erase_if(tables_[stage], [](const Table& table) { return !table.is_open(); });
  return {
      .name = config(stage).name, .report = std::move(report), .tables = std::move(tables_[stage])};
}

void Stages::save_tables(StateWriter& out) const {
  for (const std::vector<Table>& tables : tables_) {
    for (const Table& table : tables) table.save(out);
  }
}

void Stages::load_tables(StateReader& in) {
  for (std::size_t stage = 0; stage < tables_.size(); ++stage) {
    const std::vector<TableField>& declared = config(stage).type->declaration.tables;
    for (std::size_t i = 0; i < tables_[stage].size(); ++i) {
      if (in.format() >= declared[i].first_format) tables_[stage][i].load(in);
    }
  }
}

void Stages::rethrow_from(std::size_t stage) const {
  std::string cause = "it threw something that is not a std::exception";
  try {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const LaterWriteFailed&) {
    throw;
  } catch (const DamagedState& error) {
    throw DamagedState(fmt::format("{} (in stage \"{}\")", error.what(), config(stage).name));
  } catch (const UsageError& error) {
    throw UsageError(shapes_.causes_of(
        fmt::format("stage \"{}\" cannot start: {}", config(stage).name, error.what())));
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  } catch (const std::exception& error) {
    cause = error.what();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first cause stands.
  }
  throw std::runtime_error(fmt::format("stage \"{}\" failed: {}", config(stage).name, cause));
}

}  // namespace headrace
