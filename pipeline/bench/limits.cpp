#include "pipeline/bench/limits.hpp"

#include <algorithm>

#include "headrace/error.hpp"
#include "headrace/module/device.hpp"
#include "pipeline/bench/own_stages.hpp"
#include "pipeline/bench/raw_read.hpp"
#include "pipeline/config/loading.hpp"
#include "pipeline/run/run.hpp"
#include "pipeline/system/stopwatch.hpp"

namespace headrace::benchmarking {
namespace {

/// A probe runs long enough for NVDEC to have made its decoders before the second half.
constexpr double probe_seconds = 2;

/// A limit that a run has beaten is measured again, up to so many times in all.
constexpr int most_tries = 3;

/// Overlap is measured with up to so many pairs of runs.
constexpr std::size_t most_pairs = 5;
constexpr double least_clear_gain = 1.1;

/// Returns the chunk bytes a second in the second half of a run that stops after probe_seconds.
double steady_rate(Request request, const std::string& device, bool one_at_a_time,
                   Registry& registry, const Site& site) {
  request.overrides.push_back(setting("run.device", device));
  if (load_config(request, registry).run.out)
    request.overrides.push_back({"run.out", site / "out", "--out"});
  std::vector<std::pair<double, double>> marks{{now(), 0}};
  std::atomic<bool> stop = false;
  const auto mark = [&](const Progress& progress) {
    if (stop) return;
    // The bytes stand still after the first pass, so later passes are not part of the rate.
    if (const auto bytes = static_cast<double>(progress.chunk_bytes); bytes > marks.back().second)
      marks.emplace_back(now(), bytes);
    stop = (marks.size() > 1 && now() > marks[1].first + probe_seconds) || site.is_stopped();
  };
  try {
    run(load_config(request, registry), registry,
        {.stop = &stop, .on_progress = mark, .one_chunk_at_a_time = one_at_a_time});
  } catch (const Interrupted&) {
    if (site.is_stopped()) throw;
  }
  std::filesystem::remove_all(site / "out");
  const auto [from, bytes_before] = marks[marks.size() < 64 ? 0 : marks.size() / 2];
  return marks.size() == 1 ? 0 : (marks.back().second - bytes_before) / (marks.back().first - from);
}

double rate_of_the_bus(Registry& registry, const RunOptions& run) {
  constexpr std::size_t size = 16 << 20;
  constexpr int copies = 64;
  const std::unique_ptr<Device> device = registry.open_device(run.gpus.empty() ? 0 : run.gpus[0]);
  const Block pinned = device->allocate_pinned(size);
  const Block on_device = device->allocate(size);
  const std::unique_ptr<DeviceStream> stream = device->make_stream();
  for (int copy = -copies / 4; copy < copies; ++copy) {
    if (copy == 0) stream->stamp();
    stream->upload({pinned.get(), size}, {on_device.get(), size});
  }
  stream->stamp();
  stream->mark();
  stream->wait();
  const std::vector<double> at = stream->take_stamps();
  return copies * static_cast<double>(size) / (at.at(1) - at.at(0));
}

/// Returns the best rate among the rows that ran wholly on `device`, or among all rows if `device`
/// is empty.
template <class Rate>
double best_of(const std::vector<Row>& rows, const std::string& device, const Rate& rate_of) {
  double best = 0;
  for (const Row& row : rows) {
    const bool stayed_on_the_cpu = row.device == "auto" && row.median().gpu_share == 0;
    if (device.empty() || (stayed_on_the_cpu ? "cpu" : row.device) == device)
      best = std::max(best, rate_of(row));
  }
  return best;
}

}  // namespace

std::vector<Limit> measure_limits(const Workload& workload, const std::vector<Row>& rows,
                                  bool is_cold, Registry& registry, const Site& site) {
  const auto of_chunks = [](const Row& row) { return row.median().bytes / row.median().streaming; };
  const auto as_stored = [](const Row& row) {
    return static_cast<double>(row.stored_bytes) / row.median().streaming;
  };
  std::vector<Limit> limits;
  const auto add = [&limits](const std::string& name, double reached, const auto& measure) {
    double rate = 0;
    for (int tries = 0; tries < most_tries && rate < reached; ++tries)
      rate = std::max(rate, measure());
    if (reached > 0) limits.push_back({name, rate, reached});
  };
  if (!workload.files().empty()) {
    add(is_cold ? "reading the input from disk" : "reading the input", best_of(rows, "", as_stored),
        [&] { return rate_of_reading(workload.files(), is_cold); });
  }
  add("reading memory", best_of(rows, "", of_chunks), rate_of_memory);
  add("the bus to the GPU",
      best_of(rows, "",
              [](const Row& row) { return row.median().uploaded / row.median().streaming; }),
      [&] { return rate_of_the_bus(registry, workload.config().run); });
  for (const std::string device : {"cpu", "cuda"}) {
    add("decoding alone, " + device,
        best_of(rows, device,
                [&](const Row& row) { return row.median().decodes ? of_chunks(row) : 0; }),
        [&] {
          const std::string stages = std::string("{alone: {type: ") + discard_type + "}}";
          return steady_rate(with(workload.request(), {setting("stages", stages)}), device, false,
                             registry, site);
        });
  }
  return limits;
}

Overlap measure_overlap(const Workload& workload, const Row& row, bool is_cold, Registry& registry,
                        const Site& site) {
  const auto rate = [&](bool one_at_a_time) {
    if (is_cold) evict(workload.files());
    return steady_rate(workload.request(), row.device, one_at_a_time, registry, site);
  };
  // The first run in a process loads the modules and starts the threads.
  if (row.median().streaming < probe_seconds) rate(/*one_at_a_time=*/false);
  std::vector<double> gains;
  for (const double end = now() + probe_seconds; gains.size() < most_pairs && now() < end;) {
    const double one_at_a_time = rate(true);
    gains.push_back(one_at_a_time > 0 ? rate(false) / one_at_a_time : 1);
  }
  std::ranges::sort(gains);
  return {row.device, gains[(gains.size() - 1) / 2],
          row.median().is_steady() && gains.front() >= least_clear_gain};
}

}  // namespace headrace::benchmarking
