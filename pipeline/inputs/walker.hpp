#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "pipeline/inputs/listing.hpp"
#include "pipeline/inputs/pattern.hpp"

namespace headrace {

/// Gathers inputs from paths and from the folders below them, and counts what it passes over.
class Walker {
 public:
  Walker(const InputQuery& query, const std::atomic<bool>* stop);

  void add_standard_input();
  /// A path that the user wrote out is taken whatever the patterns say, and may be a pipe. Returns
  /// false if it does not exist.
  bool add_named(const std::string& path);
  /// A path that a glob matched.
  void add_found(const std::string& path);
  /// What `pattern` matches below `folder`. Returns whether it matched anything.
  bool add_matches(const std::string& folder, const Pattern& pattern);

  Listing finish();

 private:
  enum class Reason : std::uint8_t { hidden, pattern, repeat, special, output };
  struct Entry;

  static Entry look_up(int folder, std::string name);
  static int list_folder(const std::string& path, std::vector<Entry>& entries);

  void visit(const std::string& path, const Entry& entry);
  void walk(const std::string& path, const Entry& folder);
  void take(const std::string& path, const Entry& entry);
  [[nodiscard]] bool has_enough() const;

  std::vector<Pattern> include_;
  std::vector<Pattern> exclude_;
  std::optional<std::size_t> limit_;
  std::optional<FileId> output_folder_;
  const std::atomic<bool>* stop_;

  Listing listing_;
  std::map<Reason, std::size_t> passed_over_;
  FileIds folders_seen_;
  bool has_standard_input_ = false;
  /// The names from the top of the walk down to the entry in hand.
  std::vector<std::string> trail_;
  const Pattern* glob_ = nullptr;
  bool glob_matched_ = false;
};

}  // namespace headrace
