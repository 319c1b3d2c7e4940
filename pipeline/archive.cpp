#include "pipeline/archive.hpp"

#include <istream>
#include <ostream>
#include <stdexcept>

namespace headrace {

void StateWriter::write(const void* data, std::size_t size) {
  if (!stream_->write(static_cast<const char*>(data), static_cast<std::streamsize>(size))) {
    throw std::runtime_error("a state could not be saved");
  }
}

void StateReader::read(void* data, std::size_t size) {
  if (!stream_->read(static_cast<char*>(data), static_cast<std::streamsize>(size))) {
    throw std::runtime_error("the saved state is cut short");
  }
}

}  // namespace headrace
