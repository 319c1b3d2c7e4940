#pragma once

#include <string>

#include "headrace/data/chunk.hpp"
#include "headrace/module/painter.hpp"

namespace headrace {

class OutputFolder;

/// A stage's own folder under `--out`, for the files that it declares. They appear there when the
/// run has succeeded. Thread-safe.
class StageFolder {
 public:
  StageFolder(OutputFolder& out, std::string stage) : out_(&out), stage_(std::move(stage)) {}

  /// The input's path below the deepest folder that all the inputs share. Only for a stage that
  /// declares files for each input.
  [[nodiscard]] std::string mirror(InputId input) const;

  /// Makes the file, and the folders on the way, if need be.
  void write(const std::string& name, Bytes bytes, std::uint64_t offset = 0) const;

  /// Like write(), but another thread does the work, which suits the serial hook `commit`. The call
  /// waits only while earlier ones hold more than `most_queued` bytes. If the write fails, a later
  /// call of this function or of wait() throws, and the run saves no further checkpoint. A later
  /// write() to the same file may overtake it.
  void write_later(const std::string& name, std::string bytes, std::uint64_t offset,
                   std::uint64_t most_queued) const;
  /// Waits for all that was given to write_later().
  void wait() const;

  /// Empties a file that no checkpoint has, so that the stage can write it from its start again.
  void empty(const std::string& name) const;

  /// Removes a file that the stage has begun to write.
  void discard(const std::string& name) const;

  [[nodiscard]] const Painter& painter() const;

 private:
  OutputFolder* out_;
  std::string stage_;
};

}  // namespace headrace
