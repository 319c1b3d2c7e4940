#pragma once

#include <cstring>

#include "headrace/parts/archive.hpp"
#include "headrace/parts/gpu.hpp"
#include "kernels/pca/components.hpp"

namespace headrace::pca {

using kernels::pca::Fold;
using kernels::pca::Plan;

/// Where a state's memory lies and its folds run: on the host or on a GPU.
class Site {
 public:
  Site() = default;
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  virtual ~Site() = default;

  /// Null for the host.
  [[nodiscard]] virtual Gpu* gpu() const = 0;
  virtual Block allocate(std::size_t size) = 0;
  virtual void zero(Buffer memory) = 0;
  virtual void copy(Bytes from, std::uint8_t* to) = 0;
  virtual void fold(const Fold& step) = 0;
};

/// Thread-safe.
class HostSite final : public Site {
 public:
  explicit HostSite(std::uint64_t memory) : pool_(allocate_on_host, memory) {}

  [[nodiscard]] Gpu* gpu() const override { return nullptr; }
  Block allocate(std::size_t size) override { return pool_.take(size); }
  void zero(Buffer memory) override { std::memset(memory.data(), 0, memory.size()); }
  void copy(Bytes from, std::uint8_t* to) override { std::copy(from.begin(), from.end(), to); }
  void fold(const Fold& step) override;

 private:
  BlockPool pool_;
};

/// For one call of a CUDA form.
class DeviceSite final : public Site {
 public:
  DeviceSite(Gpu& gpu, const kernels::cuda::Algebra& algebra) : gpu_(&gpu), algebra_(&algebra) {}

  [[nodiscard]] Gpu* gpu() const override { return gpu_; }
  Block allocate(std::size_t size) override { return gpu_->keep(size); }
  void zero(Buffer memory) override { gpu_->clear(memory); }
  void copy(Bytes from, std::uint8_t* to) override { gpu_->copy(from, {to, from.size()}); }
  void fold(const Fold& step) override {
    kernels::pca::fold(step, {gpu_->stream(), *algebra_, [this](std::size_t size) {
                                if (size > room_.size()) room_ = gpu_->room(size);
                                return room_.data();
                              }});
  }

 private:
  Gpu* gpu_;
  const kernels::cuda::Algebra* algebra_;
  Buffer room_;
};

/// A summary, and the rows that do not yet fill a batch. It moves to a device when it is first used
/// there, and must be collected before it is used on the host again.
class State {
 public:
  /// Both outlive it.
  State(const Plan& plan, HostSite& host);

  /// The rows lie at the site.
  void add(Bytes rows, Site& site);
  /// At the end of a piece. One too short for a batch leaves its rows to the state that it is
  /// merged into.
  void close(Site& site);
  void merge(State& later, Site& site);
  void collect(Gpu& gpu);

  void merge(State&& later) { merge(later, *host_); }
  void save(StateWriter& out) const;
  void load(StateReader& in);

  /// Call it once.
  kernels::pca::Components finish(std::size_t components);

 private:
  /// Memory, and how much of it is in use.
  struct Store {
    Block block = {};
    std::size_t size = 0;

    [[nodiscard]] Buffer bytes() const { return {block.get(), size}; }
  };

  [[nodiscard]] std::size_t batch_bytes() const { return plan_->batch * plan_->row_bytes(); }
  [[nodiscard]] kernels::pca::Summary summary() const {
    return {summary_.block.get(), samples_, used_};
  }
  void move_to(Site& site);
  /// Gives the state its summary if it has none.
  Fold next_fold(Bytes rows, Site& site);
  void apply(const Fold& step, Site& site);

  const Plan* plan_;
  HostSite* host_;
  bool is_on_device_ = false;
  std::uint64_t samples_ = 0;
  std::uint64_t used_;
  Store summary_;
  Store waiting_;
};

}  // namespace headrace::pca
