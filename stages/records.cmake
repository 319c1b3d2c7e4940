# The counter and the ordering of its keys, for every stage that groups or ranks.
add_library(headrace_grouping STATIC
  records/grouping/backlog.cpp records/grouping/cell_keys.cpp records/grouping/counter.cpp
  records/grouping/ordered_keys.cpp)
set_target_properties(headrace_grouping PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(headrace_grouping PRIVATE headrace_kernels fmt::fmt)

headrace_family(records
  STAGES compute filter rows summary table
  FILES group_totals.cpp text_rules.cpp
        expressions/arithmetic.cpp expressions/functions.cpp expressions/language.cpp
        expressions/lists.cpp expressions/operation.cpp expressions/searches.cpp
        expressions/syntax.cpp expressions/texts.cpp expressions/tokens.cpp expressions/types.cpp
        patterns/branches.cpp patterns/case_folding.cpp patterns/literal_finder.cpp
        patterns/pattern_checks.cpp patterns/pattern_syntax.cpp patterns/patterns.cpp
        patterns/start_filter.cpp
  LIBRARIES headrace_document_words headrace_grouping headrace_text_reader ${RE2_LIBRARY}
  HOST_ONLY)
headrace_index(records service expressions)

headrace_family(records/duplicates
  STAGES decontaminate dedup
  STAGE_FILES alphabet.cpp bands.cpp components.cpp entries.cpp fingerprints.cpp groups.cpp index.cpp
              pairs.cpp ranks.cpp steps.cpp test_items.cpp
              pictures/hashing.cpp pictures/matcher.cpp pictures/verdicts.cpp
  LIBRARIES headrace_document_words headrace_grouping
  CUDA_LIBRARIES headrace_document_words headrace_grouping)
target_link_libraries(duplicates_stage_files PRIVATE nlohmann_json::nlohmann_json PkgConfig::ICU)

headrace_family(records/files
  STAGES write
  FILES clip_writer.cpp document_writer.cpp document_writer_version_1.cpp
        frame_writer.cpp row_writer.cpp
        documents/closing.cpp documents/file_maker.cpp documents/json_columns.cpp
        documents/output_names.cpp
        documents/settings.cpp documents/shuffle.cpp documents/slice.cpp documents/slicer.cpp
        documents/splits.cpp documents/token_files.cpp
  LIBRARIES headrace_json
  HOST_ONLY)
