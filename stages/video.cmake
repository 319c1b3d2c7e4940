headrace_family(video
  SOURCES video
  STAGES scene_cuts shots
  FILES container.cpp container_end.cpp cpu_decoder.cpp damage_spread.cpp decodings.cpp
        demuxer.cpp display.cpp
        ffmpeg.cpp flv_check.cpp frame_index.cpp holes.cpp indexed_piece.cpp mapped_piece.cpp
        movable_piece.cpp nvdec.cpp nvdec_decoder.cpp packet_judge.cpp picture_reader.cpp
        second_try.cpp selection.cpp timeline.cpp transport_check.cpp video_file.cpp
        video_piece.cpp whole_piece.cpp
        clips/archive.cpp clips/clip_encoder.cpp clips/frame_cursor.cpp clips/frame_shaper.cpp
        clips/mp4_file.cpp clips/sound_cursor.cpp clips/sound_track.cpp
  STAGE_FILES cut_finder.cpp fade_finder.cpp shot_finder.cpp shot_list.cpp shots/cutting.cpp
              shots/frame_notes.cpp
  LIBRARIES PkgConfig::FFMPEG PkgConfig::NVDEC ${CMAKE_DL_LIBS})
headrace_index(video service footage)
headrace_precompile(module_video)

headrace_family(video/looks
  STAGES defects measure sheet
  STAGE_FILES defect_finder.cpp)

headrace_family(video/frames
  STAGES crop gray rgb resize
  LIBRARIES headrace_opencv_kernels)
