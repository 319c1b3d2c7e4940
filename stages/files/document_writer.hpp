#pragma once

#include "headrace/stage.hpp"

namespace headrace {

/// What `write` does with documents. Workers compress each part of a chunk as a member of its own,
/// and the members are joined in order.
class DocumentWriter {
 public:
  static Field file();

  /// What one segment has come to.
  struct Part {
    std::uint64_t input;
    std::uint64_t documents;
    std::uint64_t bytes;
    std::uint32_t compression;
    std::uint32_t is_spoilt;
  };

  struct State {
    std::vector<Part> parts;
    Spool members;
    /// The sum of the parts of the file that is being written, and the documents of those before
    /// it.
    std::vector<Part> current;
    std::uint64_t documents = 0;
    std::uint64_t spoilt = 0;

    explicit State(Spool empty) : members(std::move(empty)) {}
    void merge(State&& later);
    void save(StateWriter& out) const { out(parts, members, current, documents, spoilt); }
    void load(StateReader& in) { in(parts, members, current, documents, spoilt); }
  };

  explicit DocumentWriter(const StageSetup& setup) : folder_(setup.folder) {}

  void update(State& state, const Chunk& chunk) const;
  void commit(State& state) const;
  [[nodiscard]] Report report(State& state) const;

 private:
  void end_file(State& state) const;

  const StageFolder* folder_;
};

}  // namespace headrace
