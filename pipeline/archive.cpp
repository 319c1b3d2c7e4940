#include "headrace/parts/archive.hpp"

#include <istream>
#include <new>
#include <ostream>

#include "headrace/error.hpp"

namespace headrace {

void StateWriter::write(const void* data, std::size_t size) {
  if (!stream_->write(static_cast<const char*>(data), static_cast<std::streamsize>(size))) {
    throw std::bad_alloc();  // A string's stream swallows that, and a file's throws its own error.
  }
}

void StateReader::read(void* data, std::size_t size) {
  if (!stream_->read(static_cast<char*>(data), static_cast<std::streamsize>(size))) {
    throw DamagedState("the saved state is cut short");
  }
}

void StateReader::read_version(std::uint32_t known) {
  get(version_);
  if (version_ > known) throw DamagedState("a saved state is from a later version of its stage");
}

void StateReader::require(bool is_sound) {
  if (!is_sound) throw DamagedState();
}

}  // namespace headrace
