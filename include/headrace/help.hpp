// For a front end, such as the command line: what a config may hold, and the wording of messages.
// This header serves the command line, and may change from one release to the next.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// The names that Request::config takes in place of a file.
std::vector<std::string> shipped_configs();

/// A key of a config's `run`.
struct RunKey {
  std::string name;
  /// What stands for its value in a manual, such as "SIZE" or "csv|jsonl". Empty if it is on or
  /// off.
  std::string placeholder;
  bool is_path;
  std::string description;
};

std::vector<RunKey> run_keys();

/// "run" or "source" if every config may have the key there, and otherwise "".
std::string home_of_option(std::string_view name);

// These three know the built-in sources and stages, and those of the plugins.

/// A line for each type or, if one is named, its options and results.
std::string describe_types(const std::string& type = "",
                           const std::vector<std::string>& plugins = {});
/// All of that as Markdown.
std::string reference_page(const std::vector<std::string>& plugins = {});
/// The JSON Schema for configs.
std::string config_schema(const std::vector<std::string>& plugins = {});

// Paths, words and messages are any bytes. Turning each \xNN back into its byte undoes these two.

/// Escapes the bytes that are not UTF-8, and a backslash before an x.
std::string as_text(std::string_view bytes);
/// Escapes control characters too.
std::string for_terminal(std::string_view bytes);

/// In double quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);
/// "a", "a or b", "a, b or c".
std::string one_of(const std::vector<std::string>& words);
/// The end of a message about the unknown `word`: the nearest of `known`, or else all of them.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

}  // namespace headrace
