#include "pipeline/config/binding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "headrace/module/service.hpp"
#include "pipeline/config/expression_entries.hpp"
#include "pipeline/config/key_names.hpp"
#include "pipeline/config/words.hpp"

namespace headrace {
namespace {

Schema schema_of_source(const Config& config) {
  Schema schema = Schema::of(config.kind);
  const Declaration& declaration = config.source->declaration;
  schema.has_keys = declaration.has_keys;
  if (declaration.text_key_for != nullptr && !config.source_options.is_null())
    schema.text_key = declaration.text_key_for(config.source_options);
  for (const std::string& name : names_of_the_text(schema))
    schema.add({name, ColumnType::text, BuiltIn::text});
  if (!config.source->can_number_lines)
    std::erase_if(schema.columns, [](const auto& column) { return column.name == "line"; });
  return schema;
}

/// Columns follow their records through a transform, and to the rows made of them.
Schema schema_made_of(const Schema& given, Kind made) {
  if (given.kind == made) return given;
  Schema schema = Schema::of(made);
  std::erase_if(schema.columns, [](const auto& column) { return column.name == "line"; });
  if (given.kind == Kind::bytes || made != Kind::rows) return schema;
  const auto numbers_them = [](const Schema::Entry& column) {
    return column.built_in == BuiltIn::number || column.built_in == BuiltIn::line;
  };
  if (const auto number = std::ranges::find_if(given.columns, numbers_them);
      number != given.columns.end())
    schema.columns.back() = *number;
  schema.open_stage = given.open_stage;
  std::ranges::copy_if(given.columns, std::back_inserter(schema.columns),
                       [](const Schema::Entry& column) { return !column.built_in; });
  return schema;
}

/// Binds the columns of one stage. Its schema grows as the stage adds to it.
class StageBinding {
 public:
  /// `inputs` has the schema that this stage is given, and that of each stage above it.
  StageBinding(const Node& node, const std::vector<Schema>& inputs, Checker& checker,
               Config& config, std::size_t stage)
      : node_(&node),
        inputs_(&inputs),
        schema_(inputs[stage]),
        checker_(&checker),
        config_(&config),
        stage_(&config.stages[stage]),
        owner_("stage " + in_quotes(stage_->name)) {}

  /// Returns the schema with the stage's own columns.
  Schema bind() {
    const Declaration& declaration = stage_->type->declaration;
    stage_->columns.text_key = schema_.text_key;
    stage_->columns.names_above = schema_.names();
    bind_declared_reads(declaration);
    for (const ColumnRead& read : stage_->columns.reads) {
      if (schema_.find(read.column.name) == nullptr)
        stage_->columns.names_above.push_back(read.column.name);
    }
    Value::Map options = stage_->options.as<Value::Map>();
    for (const Option& option : declaration.options) {
      const Node* const node = node_->find(option.name);
      if (option.type != OptionType::expressions || node == nullptr) continue;
      Value::Map resolved;
      for (const Node& entry : expression_entries(*node))
        bind_expression(service<Expressions>(), option, *node, entry, resolved);
      std::ranges::find(options, option.name, &Value::Map::value_type::first)->second = resolved;
    }
    stage_->options = options;
    stage_->columns.first_declared = stage_->columns.added.size();
    add_declared(declaration);
    if (declaration.edits_text != nullptr && declaration.edits_text(stage_->options)) {
      replace_text({});
      stage_->columns.null_keeps_text = true;
    }
    if (declaration.reasons_for != nullptr) {
      stage_->columns.reasons = declaration.reasons_for(stage_->options);
      stage_->columns.reason_slot = config_->columns.size();
      config_->columns.emplace_back();
    }
    // Behind this stage, the new text is the documents' own. It keeps its slot, which shows the
    // columns that were made of an older text, since theirs are lower.
    for (const std::string& name : names_of_the_text(schema_)) {
      if (stage_->columns.new_text)
        schema_.add({name, ColumnType::text, BuiltIn::text,
                     stage_->columns.added[*stage_->columns.new_text], schema_.text_key});
    }
    schema_.has_new_text |= stage_->columns.new_text.has_value();
    return schema_;
  }

 private:
  void add_declared(const Declaration& declaration) {
    std::vector<ColumnField>& fields = stage_->columns.declared = declaration.adds;
    if (declaration.adds_for != nullptr)
      std::ranges::move(declaration.adds_for(stage_->options, schema_), std::back_inserter(fields));
    const Schema input = schema_;
    if (declaration.adds_any != nullptr && declaration.adds_any(stage_->options)) {
      fields.push_back({std::string(ColumnField::all_added) + stage_->name});
      schema_.open_stage = stage_ - config_->stages.data();
    }
    if (stage_->lists_records()) schema_ = Schema::of(declaration.emits.value_or(input.kind));
    for (const ColumnField& field : fields) {
      StoredColumn stored;
      if (const Schema::Entry* const origin = input.find(field.made_of))
        stored.reads.push_back({*origin});
      // The user names the columns of a stage that takes batches, so they replace keys, as
      // computed ones do.
      const bool replaces_a_key =
          stage_->type->gathers && schema_.has_keys && !ColumnField::is_hidden(field.name);
      add({.name = field.name,
           .type = field.type,
           .key = replaces_a_key ? key_named_by(schema_, field.name) : ""},
          stored, node_->key_place);
    }
  }

  void bind_declared_reads(const Declaration& declaration) {
    std::vector<ColumnField> fields = declaration.reads;
    try {
      if (declaration.reads_for != nullptr)
        std::ranges::move(declaration.reads_for(stage_->options, schema_),
                          std::back_inserter(fields));
    } catch (const UsageError& error) {
      checker_->report(node_->key_place, owner_ + ' ' + error.what());
    }
    for (const ColumnField& field : fields) {
      const std::string& name = field.name;
      const ColumnType type = field.type;
      const std::optional<Schema::Entry> column = column_named(name, node_->key_place);
      const bool fits =
          column &&
          (column->type == type || column->type == ColumnType::any || type == ColumnType::any ||
           (type == ColumnType::number && column->type == ColumnType::integer));
      if (fits) {
        if (!column->built_in && !declaration.must_write)
          config_->columns[column->slot].is_named = true;
        stage_->columns.reads.push_back(
            {*column, type,
             field.may_be_missing ? "" : checker_->problems().where(node_->key_place)});
      } else {
        checker_->report(node_->key_place,
                         fmt::format("{} reads the column {} as {}, but its input has {}", owner_,
                                     in_quotes(name), name_of(type),
                                     column ? name_of(column->type) + " there"
                                            : "no such column; add it with a stage above"));
      }
    }
  }

  void bind_expression(const Expressions& language, const Option& option, const Node& node,
                       const Node& entry, Value::Map& resolved) {
    BoundExpression bound{.option = &option, .name = name_of_entry(node, entry), .checked = {}};
    const bool replaces_text =
        option.names_columns && std::ranges::count(names_of_the_text(schema_), bound.name) > 0;
    try {
      bound.checked =
          language.check(entry.text, schema_, replaces_text ? ColumnType::text : option.gives,
                         std::bind_front(resolve_path, checker_->folder_for(entry)));
    } catch (const ExpressionError& error) {
      checker_->report(checker_->problems().place_within(entry, error.offset),
                       fmt::format("{} in \"{}\" of {} {}", in_quotes(bound.name), option.name,
                                   owner_, error.what()));
    }
    StoredColumn stored;
    for (const CheckedExpression::Use& use : bound.checked.uses) {
      const Place place = checker_->problems().place_within(entry, use.offset);
      const std::optional<Schema::Entry> named = column_named(use.column, place);
      if (!named) throw std::logic_error("an expression that passed its check names no column");
      const Schema::Entry& column = *named;
      if (!column.built_in) config_->columns[column.slot].is_named = true;
      bound.reads.push_back(
          {column, use.type, use.may_be_missing ? "" : checker_->problems().where(place)});
      if (use.is_passed_on && !column.built_in) stored.passes_on.push_back(column.slot);
    }
    if (option.names_columns) {
      stored.reads = bound.reads;
      bound.slot = config_->columns.size();
      if (replaces_text) {
        replace_text(stored);
      } else {
        add({.name = bound.name,
             .type = bound.checked.type,
             .key = schema_.has_keys ? key_named_by(schema_, bound.name) : ""},
            stored, entry.key_place);
      }
    }
    resolved.emplace_back(bound.name, bound.checked.resolved);
    stage_->columns.expressions.push_back(std::move(bound));
  }

  void replace_text(const StoredColumn& stored) {
    const std::size_t slot = config_->columns.size();
    stage_->columns.new_text = stage_->columns.added.size();
    stage_->columns.added.push_back(slot);
    config_->columns.emplace_back(stored).is_named = true;
    for (const std::string& name : names_of_the_text(schema_))
      schema_.add({.name = name, .type = ColumnType::text, .slot = slot, .key = schema_.text_key});
  }

  void add(Schema::Entry column, StoredColumn stored, const Place& place) {
    if (const Schema::Entry* const other = schema_.find(column.name);
        other != nullptr && other->built_in) {
      checker_->report(place,
                       fmt::format("{} cannot replace the built-in column {}; choose another name",
                                   owner_, in_quotes(column.name)));
    }
    column.slot = config_->columns.size();
    config_->columns.push_back(std::move(stored));
    stage_->columns.added.push_back(column.slot);
    add_over_keys(schema_, std::move(column));
  }

  /// Finds a column by name. A key of the input's records gets a slot the first time that it is
  /// named.
  std::optional<Schema::Entry> column_named(const std::string& name, const Place& place) {
    return column_in(schema_, name, place);
  }

  std::optional<Schema::Entry> column_in(const Schema& schema, const std::string& name,
                                         const Place& place) {
    if (const Schema::Entry* const known = schema.find(name)) return *known;
    if (schema.open_stage) return column_added_by(*schema.open_stage, schema, name, place);
    return key_in(schema, name, place);
  }

  /// A stage that `adds_any` gets a column the first time that a stage below names it.
  Schema::Entry column_added_by(std::size_t stage, const Schema& below, const std::string& name,
                                const Place& place) {
    if (below.has_keys) refuse_an_overlap(below, name, place);
    StageColumns& columns = config_->stages[stage].columns;
    const auto index = static_cast<std::size_t>(
        std::ranges::find(columns.declared, name, &ColumnField::name) - columns.declared.begin());
    if (index == columns.declared.size()) {
      // No type is asked of a key with that name, since the stage may well hide it.
      const std::optional<Schema::Entry> above = column_in((*inputs_)[stage], name, place);
      if (above) columns.reads.push_back({*above});
      columns.declared.push_back({.name = name, .may_come_from_above = above.has_value()});
      columns.added.push_back(config_->columns.size());
      config_->columns.emplace_back();
    }
    return {name, ColumnType::any, {}, columns.added[columns.first_declared + index]};
  }

  void refuse_an_overlap(const Schema& schema, const std::string& name, const Place& place) {
    if (const Schema::Entry* const replaced =
            replacement_overlapping(schema, key_named_by(schema, name))) {
      checker_->report(place, fmt::format("{} reads {}, which would have the old value of {}; read "
                                          "only columns that do not overlap the computed one",
                                          owner_, in_quotes(name), in_quotes(replaced->key)));
    }
  }

  std::optional<Schema::Entry> key_in(const Schema& schema, const std::string& name,
                                      const Place& place) {
    if (!schema.has_keys) return std::nullopt;
    if (&schema == &schema_) refuse_an_overlap(schema, name, place);
    const std::string key = key_named_by(schema, name);
    std::vector<std::string> others = schema.names();
    std::erase_if(others, [](const std::string& other) {
      return other.starts_with(own_key_prefix) || ColumnField::is_hidden(other);
    });
    std::vector<StoredColumn>& all = config_->columns;
    const auto slot =
        static_cast<std::size_t>(std::ranges::find(all, key, &StoredColumn::key) - all.begin());
    if (slot == all.size()) all.push_back({.key = key, .other_columns = others});
    return Schema::Entry{.name = name, .type = ColumnType::any, .slot = slot};
  }

  const Node* node_;
  const std::vector<Schema>* inputs_;
  Schema schema_;
  Checker* checker_;
  Config* config_;
  StageConfig* stage_;
  std::string owner_;
};

/// Tells each stage that takes batches how its columns are read, so that it can check its answers.
void note_the_readers(Config& config) {
  std::map<std::size_t, ColumnField*> fields;
  for (StageConfig& stage : config.stages) {
    StageColumns& columns = stage.columns;
    for (std::size_t i = 0; i < columns.declared.size() && stage.type->gathers; ++i)
      fields[columns.added[columns.first_declared + i]] = &columns.declared[i];
  }
  const auto note = [&fields](const ColumnRead& read) {
    if (read.column.built_in || !fields.contains(read.column.slot)) return;
    ColumnField& field = *fields[read.column.slot];
    if (field.required_by.empty()) field.required_by = read.required_by;
    if (read.type != ColumnType::any && std::ranges::count(field.read_as, read.type) == 0)
      field.read_as.push_back(read.type);
  };
  for (const StageConfig& stage : config.stages) {
    std::ranges::for_each(stage.columns.reads, note);
    for (const BoundExpression& each : stage.columns.expressions)
      std::ranges::for_each(each.reads, note);
  }
}

}  // namespace

void bind_columns(const Node& stages, const std::vector<bool>& is_sound, Checker& checker,
                  Config& config) {
  std::vector<std::optional<Schema>> outputs(config.stages.size());
  std::vector<Schema> inputs(config.stages.size());
  for (const std::size_t index : config.order) {
    const StageConfig& stage = config.stages[index];
    if (!is_sound[index]) continue;
    std::optional<Schema> input = stage.input ? outputs[*stage.input] : schema_of_source(config);
    if (!input) continue;
    if (stage.input && stage.reads_dropped) {
      add_over_keys(*input, {.name = "reason",
                             .type = ColumnType::text,
                             .slot = config.stages[*stage.input].columns.reason_slot});
    }
    inputs[index] = *input;
    const Schema own = StageBinding(stages.children[index], inputs, checker, config, index).bind();
    outputs[index] = schema_made_of(own, stage.type->declaration.emits.value_or(own.kind));
  }
  note_the_readers(config);
}

}  // namespace headrace
