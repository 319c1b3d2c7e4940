#include "stages/images/jpeg_check.hpp"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

// They need <cstdio> first, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "headrace/error.hpp"

namespace headrace::images {
namespace {

/// Keeps libjpeg's first complaint off the terminal.
class Jpeg {
 public:
  explicit Jpeg(Bytes file) {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = stop;
    errors_.emit_message = [](j_common_ptr state, int level) {
      self(state).has_warned_ |= level < 0;
      if (level < 0 && !self(state).is_warning_harmless()) stop(state);
    };
    has_header_ = attempt([&] {
      jpeg_create_decompress(&state_);
      jpeg_mem_src(&state_, file.data(), file.size());
      jpeg_read_header(&state_, TRUE);
    });
  }
  Jpeg(const Jpeg&) = delete;
  Jpeg& operator=(const Jpeg&) = delete;
  ~Jpeg() { jpeg_destroy_decompress(&state_); }

  ImageHeader header() {
    if (!has_header_) throw InputError("has a header that is damaged or cut short: " + complaint());
    return {
        "jpeg", {state_.image_width, state_.image_height}, jpeg_has_multiple_scans(&state_) == 0};
  }

  std::string damage() {
    if (!has_header_) return complaint();
    state_.scale_denom = 8;
    state_.do_block_smoothing = FALSE;
    if (state_.jpeg_color_space == JCS_YCbCr) state_.out_color_space = JCS_GRAYSCALE;
    std::vector<JSAMPLE> samples(std::size_t{state_.image_width} * state_.num_components);
    attempt([this, row = samples.data()]() mutable {
      jpeg_start_decompress(&state_);
      while (state_.output_scanline < state_.output_height) jpeg_read_scanlines(&state_, &row, 1);
      jpeg_finish_decompress(&state_);
    });
    return errors_.msg_code == JWRN_JPEG_EOF ? "it is cut short" : complaint();
  }

  [[nodiscard]] bool has_warned() const { return has_warned_; }

 private:
  static Jpeg& self(j_common_ptr state) { return *static_cast<Jpeg*>(state->client_data); }

  /// Some phones write wrong scan parameters, which a sequential JPEG does not use, and some
  /// webcams pad the data with zeros up to its end marker.
  [[nodiscard]] bool is_warning_harmless() const {
    if (!has_header_ || errors_.msg_code == JWRN_NOT_SEQUENTIAL) return true;
    if (errors_.msg_code != JWRN_EXTRANEOUS_DATA || errors_.msg_parm.i[1] != JPEG_EOI) return false;
    // libjpeg stands at the marker, just behind what it has skipped.
    const JOCTET* const marker = state_.src->next_input_byte;
    const Bytes skipped(marker - errors_.msg_parm.i[0], marker);
    return std::ranges::all_of(skipped, [](std::uint8_t byte) { return byte == 0; });
  }

  static void stop(j_common_ptr state) {
    state->err->format_message(state, self(state).complaint_.data());
    std::longjmp(self(state).way_out_, 1);
  }

  /// `calls` must make nothing that has a destructor, since an error jumps out of it.
  template <class Calls>
  [[gnu::noinline]] bool attempt(Calls calls) {
    if (setjmp(way_out_) != 0) return false;
    calls();
    return true;
  }

  [[nodiscard]] std::string complaint() const { return complaint_.data(); }

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf way_out_{};
  std::array<char, JMSG_LENGTH_MAX> complaint_{};
  bool has_header_ = false;
  bool has_warned_ = false;
};

}  // namespace

ImageHeader jpeg_header(Bytes file) { return Jpeg(file).header(); }

JpegCheck check_jpeg(Bytes file) {
  Jpeg jpeg(file);
  JpegCheck check{.damage = jpeg.damage()};
  check.is_flawless = check.damage.empty() && !jpeg.has_warned();
  return check;
}

}  // namespace headrace::images
