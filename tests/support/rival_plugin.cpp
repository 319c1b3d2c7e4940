// A plugin whose types have the names of a built-in one, and of one in plugin.cpp.
#include "headrace/stage.hpp"

namespace headrace {
namespace {

struct Rival {
  using State = Stateless;

  static void update(State& /*state*/, const Chunk& /*chunk*/) {}
  static Report report(const State& /*state*/) { return {.values = {{"is_rival", true}}}; }
};

struct RivalCount : Rival {
  static Declaration declare() {
    return {.type = "word_count", .summary = "", .accepts = {Kind::bytes}};
  }
};

struct RivalSum : Rival {
  static Declaration declare() {
    return {.type = "slow_sum", .summary = "", .accepts = {Kind::bytes}};
  }
};

HEADRACE_STAGE(RivalCount);
HEADRACE_STAGE(RivalSum);

}  // namespace
}  // namespace headrace
