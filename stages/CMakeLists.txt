headrace_family(bytes
  SOURCES bytes
  STAGES histogram
  STAGE_FILES brightness.cpp frame_plots.cpp frame_statistics.cpp)

add_library(headrace_text_reader STATIC text/file_format.cpp text/text_stream.cpp)
target_link_libraries(headrace_text_reader PRIVATE fmt::fmt)
target_compile_options(headrace_text_reader PRIVATE ${HEADRACE_PLUMBING_FLAGS})

headrace_family(text
  SOURCES text
  STAGES word_count
  LIBRARIES headrace_text_reader)

headrace_family(jsonl
  SOURCES jsonl
  FILES lenient.cpp
  LIBRARIES headrace_text_reader simdjson::simdjson)

headrace_family(compression
  FILES bzip2.cpp codecs.cpp gzip.cpp xz.cpp zstd.cpp
  LIBRARIES PkgConfig::COMPRESSION BZip2::BZip2)
headrace_index(compression service codecs)

headrace_family(video
  SOURCES video
  STAGES scene_cuts
  FILES container_end.cpp cpu_decoder.cpp decodings.cpp demuxer.cpp ffmpeg.cpp frame_index.cpp
        holes.cpp indexed_piece.cpp mapped_piece.cpp movable_piece.cpp nvdec.cpp nvdec_decoder.cpp
        packet_judge.cpp picture_reader.cpp second_try.cpp selection.cpp video_piece.cpp
        whole_piece.cpp
  STAGE_FILES cut_finder.cpp shot_list.cpp
  LIBRARIES PkgConfig::FFMPEG PkgConfig::NVDEC ${CMAKE_DL_LIBS})
headrace_precompile(module_video)

headrace_family(images
  SOURCES images
  FILES image_header.cpp jpeg_check.cpp lettering.cpp painter.cpp plot.cpp quiet_decode.cpp
  LIBRARIES OpenCV::imgcodecs PkgConfig::ICU_I18N PkgConfig::IMAGE_FORMATS)
headrace_precompile(module_images <opencv2/imgproc.hpp>)
headrace_index(images service painter)

headrace_family(random SOURCES random)

headrace_family(frames
  STAGES gray rgb resize
  LIBRARIES headrace_opencv_kernels)

headrace_family(files
  STAGES write
  STAGE_FILES document_writer.cpp frame_writer.cpp row_writer.cpp
  HOST_ONLY)

headrace_family(array
  SOURCES npy
  STAGES add
  STAGE_FILES addend.cpp)

headrace_family(matrix
  STAGES ipca matmul project
  STAGE_FILES error_list.cpp model.cpp pca_pictures.cpp pca_state.cpp whole_array.cpp
  LIBRARIES headrace_algebra_kernels
  CUDA_LIBRARIES headrace_algebra_kernels headrace_cuda_algebra_kernels)
target_link_libraries(matrix_stage_files PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(matrix_stage_files PRIVATE ${HEADRACE_PLUMBING_FLAGS})

headrace_family(words
  STAGES document_stats word_frequency
  STAGE_FILES counter.cpp lengths.cpp ranking.cpp rules.cpp run.cpp
  LIBRARIES PkgConfig::ICU
  CUDA_LIBRARIES PkgConfig::ICU)
target_link_libraries(words_stage_files PRIVATE PkgConfig::ICU)

headrace_family(documents
  STAGES filter
  FILES patterns.cpp
  LIBRARIES ${RE2_LIBRARY}
  HOST_ONLY)
