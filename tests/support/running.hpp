// What tests that run pipelines share, beside what the conformance suite has.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "conformance/running.hpp"
#include "headrace/error.hpp"
#include "tests/support/folder.hpp"

namespace headrace {

void PrintTo(const Value& value, std::ostream* out);  // NOLINT(*-naming): GoogleTest's name.

namespace test {

Value values_of(const Outcome& result, const std::string& stage);

/// "ok", or the status and the error.
std::vector<std::string> outcomes_of(const Outcome& result);

/// Every line of the UsageError that `action` throws; none if it throws nothing.
std::vector<std::string> refusals_of(const std::function<void()>& action);

/// The size to which a message says to raise --memory. Throws if it names none.
std::string memory_named_in(const std::string& message);

/// Matches a function that fails a run, with `part` in the message.
inline auto fails_with(const std::string& part) {
  return testing::ThrowsMessage<std::exception>(testing::HasSubstr(part));
}

/// Why no real GPU can be used, or "". Under HEADRACE_REQUIRE_GPU=1 a reason also fails the test.
std::string why_no_gpu();

class InScratchFolder : public testing::Test {
 protected:
  ScratchFolder folder;
  Registry registry;
};

}  // namespace test
}  // namespace headrace

#define SKIP_WITHOUT_GPU() \
  if (const std::string why = ::headrace::test::why_no_gpu(); !why.empty()) GTEST_SKIP() << why
