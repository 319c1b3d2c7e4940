#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "headrace/data/chunk.hpp"
#include "headrace/state/archive.hpp"
#include "pipeline/inputs/marks.hpp"
#include "pipeline/results/later_writes.hpp"
#include "pipeline/results/output_file.hpp"
#include "pipeline/results/sync.hpp"

namespace headrace {

/// The sizes of files, keyed by their paths below a folder.
struct FileSizes : std::map<std::string, std::uint64_t> {
  void save(StateWriter& out) const;
  void load(StateReader& in);
};

/// The hidden folder in `--out` where a run's files wait until it has succeeded. It outlasts the
/// run only if it has a checkpoint.
class UnfinishedFiles {
 public:
  using Writing = OutputFile::Writing;

  static constexpr const char* folder_name = unfinished_name;
  // The names of the engine's own files in the folder.
  static constexpr const char* checkpoint_name = "checkpoint.state";
  static constexpr const char* next_state_name = "next.state";
  static constexpr const char* spill_name = "spill.bin";

  /// Nothing on the disk is changed until start_afresh(), restore() or take_over() is called.
  explicit UnfinishedFiles(const std::filesystem::path& out)
      : out_(out), folder_(out / folder_name) {}
  UnfinishedFiles(const UnfinishedFiles&) = delete;
  UnfinishedFiles& operator=(const UnfinishedFiles&) = delete;
  ~UnfinishedFiles();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] bool has_checkpoint() const;

  void start_afresh();
  /// Undoes all that was written after the files had these sizes. Throws DamagedState if a file is
  /// missing or is shorter than its size.
  void restore(FileSizes sizes);
  /// Adopts existing files with these sizes, without changing them.
  void take_over(FileSizes sizes);
  /// The files that are to be published. Do not call it during a write().
  [[nodiscard]] const FileSizes& sizes() const;

  // write(), write_later(), wait() and discard() are thread-safe.

  void write(const std::string& name, Bytes bytes, std::uint64_t offset);
  /// See StageFolder::write_later(). Whatever depends on the files' contents or sizes waits for
  /// these writes first.
  void write_later(const std::string& name, std::string bytes, std::uint64_t offset,
                   std::uint64_t most_queued);
  void wait() const { later_->wait(); }
  /// Leaves a file out of those to be published. It stays on the disk until the end, since a
  /// checkpoint may depend on it.
  void discard(const std::string& name);

  void write_whole(const std::string& name, const Writing& writing);
  /// Writes the state that commit_next_state() makes the checkpoint. It is never published.
  void write_next_state(const Writing& writing);
  /// Has the next sync cover the spill file, which must lie in this folder.
  void sync_spill(const SpillFile& spill);
  /// Publishes the spill file too, as a shard does.
  void add_spill(const SpillFile& spill);
  /// Makes a file by concatenating `parts`. A single part is hard-linked instead, if that is
  /// possible.
  void join(const std::string& name, const std::vector<std::filesystem::path>& parts,
            const std::function<void()>& between_blocks);

  /// Returns the files and folders that have changed since the last call. Do not call it during a
  /// write().
  Unsynced take_unsynced();
  /// Throws DamagedState unless every file that is to be published has the size that was written.
  /// A file that is no longer here must have been moved into the output folder.
  void require_sizes() const;
  /// Atomically makes the next state the checkpoint. Every file that it depends on must have been
  /// synced.
  void commit_next_state() const;
  void drop_checkpoint() const;

 private:
  /// The caller must hold the mutex, unless it is the only thread.
  Unsynced& unsynced();
  OutputFile open_to_write(const std::string& name, OutputFile::Content content);
  void keep_until_synced(const std::string& name, OutputFile file);

  std::filesystem::path out_;
  std::filesystem::path folder_;
  bool is_taken_ = false;
  std::mutex mutex_;
  FileSizes sizes_;
  std::optional<Unsynced> unsynced_;
  std::unique_ptr<LaterWrites> later_ = std::make_unique<LaterWrites>();
};

}  // namespace headrace
