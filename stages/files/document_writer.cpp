#include "stages/files/document_writer.hpp"

#include "pipeline/codecs.hpp"

namespace headrace {
namespace {

/// Adds a part to the last one, if that is of the same input.
void append(std::vector<DocumentWriter::Part>& parts, const DocumentWriter::Part& next) {
  if (parts.empty() || parts.back().input != next.input) return parts.push_back(next);
  parts.back().documents += next.documents;
  parts.back().bytes += next.bytes;
  parts.back().is_spoilt |= next.is_spoilt;
}

}  // namespace

Field DocumentWriter::file() {
  return {
      "*",
      "For documents, `PATH` has the records of an input, byte for byte and with its compression."};
}

void DocumentWriter::State::merge(State&& later) {
  for (const Part& part : later.parts) append(parts, part);
  members.merge(std::move(later.members));
  documents += later.documents;
  spoilt += later.spoilt;
}

void DocumentWriter::update(State& state, const Chunk& chunk) const {
  for (const Segment& segment : chunk.segments) {
    std::size_t size = 0;
    for (const Document& document : chunk.documents_of(segment)) size += document.record_size;
    std::vector<std::uint8_t> member;
    member.reserve(size);
    for (const Document& document : chunk.documents_of(segment))
      member.insert(member.end(), document.record, document.record + document.record_size);
    if (segment.compression != Compression::none && size > 0)
      member = folder_->codecs().compress(segment.compression, member);
    state.members.add(Bytes(member));
    append(state.parts,
           {segment.input, segment.documents, member.size(),
            static_cast<std::uint32_t>(segment.compression), segment.is_spoilt ? 1U : 0U});
  }
}

void DocumentWriter::commit(State& state) const {
  std::size_t next = 0;
  std::uint64_t unwritten = 0;
  const auto start_part = [&] {
    const Part& part = state.parts.at(next++);
    if (!state.current.empty() && state.current[0].input != part.input) end_file(state);
    append(state.current, part);
    unwritten = part.bytes;
  };
  state.members.drain<std::uint8_t>([&](Bytes bytes) {
    while (!bytes.empty()) {
      while (unwritten == 0) start_part();
      const Bytes some = bytes.first(std::min(unwritten, bytes.size()));
      folder_->write(folder_->mirror(state.current[0].input), some,
                     state.current[0].bytes - unwritten);
      unwritten -= some.size();
      bytes = bytes.subspan(some.size());
    }
  });
  while (next < state.parts.size()) start_part();
  state.parts.clear();
}

void DocumentWriter::end_file(State& state) const {
  for (const Part& file : std::exchange(state.current, {})) {
    const std::string name = folder_->mirror(file.input);
    const auto compression = static_cast<Compression>(file.compression);
    state.spoilt += file.is_spoilt;
    if (file.is_spoilt != 0) return folder_->discard(name);
    state.documents += file.documents;
    if (file.bytes > 0) return;
    folder_->write(name, compression == Compression::none
                             ? std::vector<std::uint8_t>()
                             : folder_->codecs().compress(compression, {}));
  }
}

Report DocumentWriter::report(State& state) const {
  commit(state);
  end_file(state);
  Report report{.values = {{"documents", state.documents}}};
  if (state.spoilt > 0)
    report.notes.push_back("kept no output for " + std::to_string(state.spoilt) +
                           " of the inputs, which are corrupt");
  return report;
}

}  // namespace headrace
