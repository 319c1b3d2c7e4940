#pragma once

#include "pipeline/source.hpp"

namespace headrace {

/// A piece that gives nothing.
std::unique_ptr<Piece> make_empty_piece(Bookmark start);

/// One that gives nothing but a fault.
std::unique_ptr<Piece> make_failed_piece(const Fault& fault);

}  // namespace headrace
