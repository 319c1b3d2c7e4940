headrace_family(bytes
  SOURCES bytes
  STAGES histogram)

headrace_family(text
  SOURCES text
  STAGES word_count
  FILES file_format.cpp text_stream.cpp)
