#include "tests/support/pictures.hpp"

extern "C" const headrace::test::PictureCodecs picture_codecs = {cv::imread, cv::imwrite};
