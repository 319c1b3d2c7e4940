#include "stages/images/quiet_decode.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <future>
#include <opencv2/imgcodecs.hpp>

namespace headrace::images {

// libpng, libjpeg and OpenCV itself complain on standard error, and OpenCV has no way to stop them.
// That descriptor is the host program's, so the decoding moves to a thread with descriptors of its
// own, while the worker sleeps. It costs about 0.1 ms.
cv::Mat decode_quietly(Bytes file, int flags) {
  const auto decode = [file, flags] {
    if (close_range(STDERR_FILENO, UINT_MAX, CLOSE_RANGE_UNSHARE) == 0)
      dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);  // They end with the thread.
    return cv::imdecode({file.data(), static_cast<int>(file.size())}, flags);
  };
  return std::async(std::launch::async, decode).get();
}

}  // namespace headrace::images
