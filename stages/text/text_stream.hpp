#pragma once

#include <memory>
#include <string>

#include "headrace/file_source.hpp"

namespace headrace {

/// The base of sources that read their inputs as text: decompressed, and as UTF-8 with no mark.
class TextReader : public FileSource {
 public:
  /// The source must declare it.
  static Option encoding_option();

  explicit TextReader(const SourceSetup& setup)
      : FileSource(setup), encoding_(setup.options["encoding"].as<std::string>()) {}

  [[nodiscard]] std::unique_ptr<InputStream> decode(std::unique_ptr<InputStream> raw) const final;
  [[nodiscard]] std::optional<std::size_t> data_offset(Bytes head) const final;

 private:
  std::string encoding_;
};

}  // namespace headrace
