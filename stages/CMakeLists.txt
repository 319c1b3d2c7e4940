headrace_family(bytes
  SOURCES bytes
  STAGES histogram
  FILES frame_tables.cpp)

headrace_family(text
  SOURCES text
  STAGES word_count
  FILES file_format.cpp text_stream.cpp)

headrace_family(video
  SOURCES video
  STAGES scene_cuts
  FILES container_end.cpp cut_finder.cpp decoder.cpp demuxer.cpp ffmpeg.cpp frame_index.cpp
        luma.cpp packet_judge.cpp selection.cpp video_piece.cpp)
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavcodec libavformat libavutil libswscale)
target_link_libraries(module_video PRIVATE PkgConfig::FFMPEG)

headrace_precompile(module_video)
