headrace_family(datasets
  SOURCES dataset
  FILES cards.cpp json_forms.cpp members.cpp opener.cpp streams.cpp text_records.cpp wet.cpp
        csv/csv_records.cpp csv/csv_streams.cpp csv/layout.cpp csv/rows.cpp
  LIBRARIES headrace_gpu_snappy headrace_json headrace_text_reader)

headrace_family(archives FILES archives.cpp LIBRARIES PkgConfig::ARCHIVE)
headrace_index(archives service archives)
