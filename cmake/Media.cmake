# The libraries for video and images.

find_package(PkgConfig REQUIRED)
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavcodec libavformat libavutil libswscale)
# Headers alone: NVDEC's library comes with the driver, and is loaded when it is needed.
pkg_check_modules(NVDEC REQUIRED IMPORTED_TARGET ffnvcodec)
pkg_check_modules(IMAGE_FORMATS REQUIRED IMPORTED_TARGET libjpeg  libwebp)

# OpenCV's own CMake config comes only with the package for all of its modules.
find_path(OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
set(needed "")
foreach(part core imgproc imgcodecs)
  find_library(OPENCV_${part} opencv_${part} REQUIRED)
  add_library(OpenCV::${part} UNKNOWN IMPORTED)
  set_target_properties(OpenCV::${part} PROPERTIES
    IMPORTED_LOCATION ${OPENCV_${part}}
    INTERFACE_INCLUDE_DIRECTORIES ${OPENCV_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES "${needed}")
  set(needed OpenCV::${part})
endforeach()
