#pragma once

#include "pipeline/config/config.hpp"
#include "pipeline/results/text_sink.hpp"
#include "pipeline/table.hpp"

namespace headrace {

inline const char* extension_of(TableFormat format) {
  return format == TableFormat::csv ? ".csv" : ".jsonl";
}

void write_table(const Table& table, TableFormat format, TextSink& out);

}  // namespace headrace
