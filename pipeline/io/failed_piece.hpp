#pragma once

#include "pipeline/source.hpp"

namespace headrace {

/// A piece that gives nothing but a fault.
std::unique_ptr<Piece> make_failed_piece(Fault fault);

}  // namespace headrace
