#include "stages/images/jpeg_check.hpp"

#include <array>
#include <csetjmp>
#include <cstdio>

// They need <cstdio> first, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "pipeline/error.hpp"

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
      // Some phones write wrong scan parameters, which a sequential JPEG does not use.
      const bool is_harmless =
          !self(state).has_header_ || state->err->msg_code == JWRN_NOT_SEQUENTIAL;
      if (level < 0 && !is_harmless) stop(state);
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

  [[nodiscard]] Size size() const {
    if (!has_header_) throw InputError("has a header that is damaged or cut short: " + complaint());
    return {state_.image_width, state_.image_height};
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

 private:
  static Jpeg& self(j_common_ptr state) { return *static_cast<Jpeg*>(state->client_data); }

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
};

}  // namespace

Size jpeg_size(Bytes file) { return Jpeg(file).size(); }

std::string jpeg_damage(Bytes file) { return Jpeg(file).damage(); }

}  // namespace headrace::images
