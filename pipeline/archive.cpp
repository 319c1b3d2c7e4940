#include "pipeline/archive.hpp"

#include <istream>
#include <ostream>
#include <stdexcept>

#include "pipeline/error.hpp"

namespace headrace {

void StateWriter::write(const void* data, std::size_t size) {
  if (!stream_->write(static_cast<const char*>(data), static_cast<std::streamsize>(size))) {
    throw std::runtime_error("a state could not be saved");
  }
}

void StateReader::read(void* data, std::size_t size) {
  if (!stream_->read(static_cast<char*>(data), static_cast<std::streamsize>(size))) {
    throw DamagedState("the saved state is cut short");
  }
}

void StateReader::require(bool is_sound) {
  if (!is_sound) throw DamagedState();
}

}  // namespace headrace
