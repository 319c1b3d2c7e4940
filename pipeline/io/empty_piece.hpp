// Pieces that give no data.
#pragma once

#include "headrace/source.hpp"

namespace headrace {

std::unique_ptr<Piece> make_empty_piece(Bookmark start);

/// Reports the fault in its turn.
std::unique_ptr<Piece> make_failed_piece(const Fault& fault);
/// The message of such a piece, or "" for any other.
std::string failure_of(const Piece& piece);

/// Gives Reading::survey. It comes before the input's other pieces.
std::unique_ptr<Piece> make_survey_piece(InputId input, std::uint64_t seen);

}  // namespace headrace
