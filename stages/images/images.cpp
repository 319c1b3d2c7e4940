#include <fmt/core.h>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "headrace/error.hpp"
#include "headrace/parts/input_stream.hpp"
#include "kernels/video/opencv.hpp"
#include "pipeline/io/mapping.hpp"
#include "pipeline/io/surveying_source.hpp"
#include "stages/images/image_header.hpp"
#include "stages/images/jpeg_check.hpp"
#include "stages/images/quiet_decode.hpp"

namespace headrace::images {
namespace {

/// OpenCV counts the bytes of a buffer in an int.
constexpr std::uint64_t most_file_bytes = std::uint64_t{1} << 30;

/// Turning an image copies it. Beside that, a progressive JPEG keeps 16 bits for each sample.
std::uint64_t decoder_bytes(const ImageHeader& header, Views views) {
  return header.size.pixels() * (views.bytes_per_pixel() + (header.goes_by_rows ? 0 : 6));
}

struct LentImages final : Loan {
  cv::Mat gray;
  cv::Mat rgb;
};

class ImagePiece final : public Piece {
 public:
  ImagePiece(const SourceSetup& setup, InputId id, ImageHeader header, std::uint64_t file_bytes)
      : setup_(&setup),
        id_(id),
        header_(std::move(header)),
        file_bytes_(file_bytes),
        needs_(setup.needs_for(header_.size, file_bytes + decoder_bytes(header_, setup.views))) {}

  [[nodiscard]] Bookmark start() const override { return {.input = id_}; }
  [[nodiscard]] Needs needs() const override { return needs_; }
  void resume(const Bookmark& /*bookmark*/) override {}  // It has one chunk.

  Reading read(ChunkBuilder& chunk) override {
    Reading reading{.finished = true, .bookmark = {id_, 1}, .consumed = file_bytes_};
    try {
      decode(chunk, reading);
    } catch (const InputError& error) {
      reading.faults.push_back({id_, error.what()});
    } catch (const cv::Exception& error) {
      reading.faults.push_back({id_, "cannot be decoded: " + error.err});
    }
    return reading;
  }

 private:
  /// OpenCV is given bytes and not a path, since it would print that with no escapes.
  [[nodiscard]] std::vector<std::uint8_t> read_file() const {
    const std::unique_ptr<InputStream> stream = open_stream(setup_->inputs[id_]);
    std::vector<std::uint8_t> file(file_bytes_ + 2);
    std::size_t size = 0;
    for (InputStream::Step step; !step.ended && size < file.size(); size += step.size) {
      step = stream->read(Buffer(file).subspan(size));
    }
    file.resize(size);
    if (size != file_bytes_ || read_header(file).size != header_.size)
      throw InputError("changed during the run");
    return file;
  }

  void decode(ChunkBuilder& chunk, Reading& reading) const {
    reading.has_decoded = true;
    std::vector<std::uint8_t> file = read_file();
    const JpegCheck check = header_.codec == "jpeg" ? check_jpeg(file) : JpegCheck{};
    const std::string& damage = check.damage;
    // With an end marker libjpeg fills in what is missing, as it does for cv::imread.
    if (!damage.empty()) file.insert(file.end(), {0xFF, 0xD9});
    const auto decoded = [&](int flags) {
      cv::Mat image = check.is_flawless ? cv::imdecode(file, flags) : decode_quietly(file, flags);
      if (image.empty())
        throw InputError("cannot be decoded" + (damage.empty() ? "" : ": " + damage));
      return image;
    };
    auto lent = std::make_unique<LentImages>();
    Picture picture;
    if (setup_->views.gray)
      picture.luma = kernels::as_plane(lent->gray = decoded(cv::IMREAD_GRAYSCALE));
    if (setup_->views.colour) {
      cv::cvtColor(decoded(cv::IMREAD_COLOR), lent->rgb, cv::COLOR_BGR2RGB);
      picture.rgb = kernels::as_plane(lent->rgb);
    }
    static_cast<void>(setup_->frame_memory(picture));  // It may have been turned since the survey.

    const double rate = setup_->options["rate"].as<double>();
    chunk.add({.input = id_,
               .number = id_,
               .seconds = id_ / rate,
               .duration = 1 / rate,
               .is_still = true,
               .picture = picture});
    reading.facts = {id_, picture.size().width, picture.size().height, header_.codec, "cpu"};
    reading.loan = std::move(lent);
    if (!damage.empty()) reading.faults.push_back({id_, "is damaged: " + damage});
  }

  const SourceSetup* setup_;
  InputId id_;
  ImageHeader header_;
  std::uint64_t file_bytes_;
  Needs needs_;
};

class Images final : public SurveyingSource {
 public:
  static constexpr bool keeps_to_stretch = true;

  static Declaration declare() {
    return {
        .type = "images",
        .summary = "Gives a frame for each image. Together they are one sequence, in input order.",
        .emits = Kind::frames,
        .extensions = {"bmp", "jfif", "jpe", "jpeg", "jpg", "pbm", "pgm", "png", "pnm", "ppm",
                       "tif", "tiff", "webp"},
        .options = {
            {.name = "rate",
             .type = OptionType::number,
             .description = "Images to the second, from which their `seconds` are worked out.",
             .fallback = 25.0,
             .check = [](const Value& rate) -> std::string {
               return rate.as<double>() >= 1e-6 ? "" : "must be 0.000001 or more";
             }}}};
  }

  /// Only decoding shows which way up it is.
  static Size first_size(const Input& input, const Value& /*options*/) {
    const std::unique_ptr<Mapping> mapping = map_whole(input);
    const Size stored = read_header(mapping->bytes()).size;
    if (stored.pixels() > most_pixels) return stored;
    kernels::confine_opencv();
    try {
      const cv::Mat image = decode_quietly(mapping->bytes(), cv::IMREAD_GRAYSCALE);
      return image.empty() ? stored : kernels::as_plane(image).size;
    } catch (const cv::Exception& error) {
      throw InputError("cannot be decoded: " + error.err);
    }
  }

  explicit Images(const SourceSetup& setup) : SurveyingSource(setup), setup_(setup) {
    kernels::confine_opencv();
  }

 private:
  static std::unique_ptr<Mapping> map_whole(const Input& input) {
    if (input.type != Input::Type::file) throw InputError("is a pipe; an image must be in a file");
    const Descriptor file = open_input(input);
    const std::uint64_t size = size_of(file.get());
    if (size > most_file_bytes)
      throw InputError("is larger than 1 GiB, which is the limit for an image");
    auto mapping = std::make_unique<Mapping>(file.get(), 0, size);
    if (mapping->bytes().size() < size) throw InputError("is on a file system that cannot map it");
    return mapping;
  }

  [[nodiscard]] Pieces split(InputId id) const override {
    if (!setup_.stretch.has_middle_of(id)) return {};
    const std::unique_ptr<Mapping> mapping = map_whole(setup_.inputs[id]);
    const Bytes file = mapping->bytes();
    Pieces pieces;
    pieces.push_back(std::make_unique<ImagePiece>(setup_, id, read_header(file), file.size()));
    return pieces;
  }

  SourceSetup setup_;
};

HEADRACE_SOURCE(Images);

}  // namespace
}  // namespace headrace::images
