#include "kernels/array/numbers.hpp"
#include "kernels/launch.cuh"
#include "kernels/pca/steps.hpp"

namespace headrace::kernels::pca {
namespace {

using namespace cuda;

/// For the kernels that work on the Gram matrix, in one block.
constexpr unsigned gram_threads = 512;

/// Hands out consecutive parts of the room.
class Parts {
 public:
  explicit Parts(std::uint8_t* room) : next_(room) {}

  template <class T>
  Grid<T> take(std::size_t rows, std::size_t columns) {
    const Grid<T> part{reinterpret_cast<T*>(next_), rows, columns};
    next_ += Plan::aligned(part.size() * sizeof(T));
    return part;
  }

 private:
  std::uint8_t* next_;
};

template <class T, class From>
__device__ void stack_rows(const Fold& step, std::size_t x, const Grid<T>& into) {
  const std::size_t rows = step.rows.rows;
  const auto number = [&](std::size_t y) {
    return static_cast<double>(static_cast<Working<From>>(
        __ldg(reinterpret_cast<const From*>(step.rows.row(y).data) + x)));
  };
  double mean = step.into.mean()[x];
  if (step.plan.centres && step.plan.method == Method::ccipca) {
    for (std::size_t y = 0; y < rows; ++y)
      into.row(y)[x] =
          centred_on_running(mean, number(y), 1 / static_cast<double>(step.into.samples + y + 1));
  } else {
    double centre = 0;
    if (step.plan.centres) {
      const double origin = number(0);
      double distances = 0;
      for (std::size_t y = 1; y < rows; ++y) distances += number(y) - origin;
      const MeanShift shift(step);
      centre = shift.centre(mean, origin + (distances / rows));
      mean = shift.mean(mean, origin + (distances / rows));
    }
    for (std::size_t y = 0; y < rows; ++y) into.row(y)[x] = static_cast<T>(number(y) - centre);
  }
  step.into.mean()[x] = mean;
}

/// A thread takes a column, and moves its mean on too.
template <class T>
__global__ void make_stack(const __grid_constant__ Fold step, Grid<T> stack) {
  for (std::size_t x = thread_index(); x < stack.columns; x += thread_count()) {
    for (std::size_t y = 0; y < step.into.used; ++y)
      stack.row(y)[x] = __ldg(step.into.vectors<T>(step.plan).row(y) + x);
    for (std::size_t y = 0; y < step.other.used; ++y)
      stack.row(step.into.used + y)[x] = __ldg(step.other.vectors<T>(step.plan).row(y) + x);
    const Grid<T> rest = stack.part(step.first_new(), stack.rows - step.first_new());
    if (step.merges()) {
      const MeanShift shift(step);
      double& mean = step.into.mean()[x];
      rest.data[x] = static_cast<T>(shift.distance(mean, step.other.mean()[x]));
      mean = shift.mean(mean, step.other.mean()[x]);
    } else {
      with_type(step.plan.element,
                [&](auto zero) { stack_rows<T, decltype(zero)>(step, x, rest); });
    }
  }
}

template <class T>
__device__ void add_squares(const Fold& step, const Grid<T>& gram) {
  if (threadIdx.x >= warp_lanes) return;
  double squares = 0;
  for (std::size_t i = step.first_new() + threadIdx.x; i < gram.rows; i += warp_lanes)
    squares += step.weight_of(i) * gram.row(i)[i];
  squares = across_the_warp(squares);
  if (threadIdx.x == 0) step.into.squares() += squares + (step.merges() ? step.other.squares() : 0);
}

/// The solver is never given what is not finite.
__global__ void widen_gram(const __grid_constant__ Fold step, Grid<float> gram, Grid<double> wide) {
  add_squares(step, gram);
  __syncthreads();
  for (std::size_t i = threadIdx.x; i < gram.size(); i += blockDim.x) {
    wide.data[i] = isfinite(gram.data[i]) ? gram.data[i] : 0;
    if (!isfinite(gram.data[i])) step.into.squares() = NAN;
  }
}

__global__ void narrow_weights(Summary summary, const int* failed, Grid<double> wide,
                               float* weights) {
  if (thread_index() == 0 && *failed != 0) summary.squares() = NAN;
  for (std::size_t i = thread_index(); i < wide.size(); i += thread_count())
    weights[i] = static_cast<float>(wide.data[i]);
}

struct WarpLanes {
  static constexpr std::size_t count = warp_lanes;
  __device__ static std::size_t first() { return threadIdx.x % warp_lanes; }
  __device__ static double sum(double number) { return across_the_warp(number); }
};

/// A warp takes a component. Sample 0 is at component 1 while sample 1 is at component 0, and so
/// on.
__global__ void __launch_bounds__(gram_threads)
    recur(const __grid_constant__ Recurrence recurrence) {
  const auto& [step, weights, products, lengths] = recurrence;
  add_squares(step, products);
  for (std::size_t i = threadIdx.x; i < weights.size(); i += blockDim.x)
    weights.data[i] = i % (weights.columns + 1) == 0 ? 1 : 0;
  for (std::size_t i = threadIdx.x; i < weights.rows; i += blockDim.x)
    lengths.data[i] = lengths.row(1)[i] = products.row(i)[i];
  for (std::size_t wave = 0; wave + 1 < weights.rows; ++wave) {
    __syncthreads();
    for (std::size_t i = threadIdx.x / warp_lanes; i < step.plan.kept && i <= wave;
         i += blockDim.x / warp_lanes) {
      if (wave - i < step.rows.rows) recurrence.meet(wave - i, i, WarpLanes());
    }
  }
}

__global__ void stack_about_first(const __grid_constant__ Fold step, Grid<double> stack) {
  const bool is_first = step.into.samples == 0 && step.plan.centres;
  for (std::size_t i = thread_index(); i < stack.size(); i += thread_count()) {
    const std::size_t y = i / stack.columns;
    const std::size_t x = i - (y * stack.columns);
    stack.data[i] = 1;
    if (x == step.plan.columns) continue;
    const double origin =
        is_first ? number_at<double>(step.rows.data, step.plan.element, x) : step.into.mean()[x];
    stack.data[i] = number_at<double>(step.rows.row(y).data, step.plan.element, x) - origin;
    if (is_first && y == 0) step.into.mean()[x] = origin;
  }
}

__global__ void add_scatter(const __grid_constant__ Fold step, Grid<double> scatter) {
  for (std::size_t i = thread_index(); i < scatter.size(); i += thread_count()) {
    const std::size_t y = i / scatter.columns;
    const std::size_t x = i - (y * scatter.columns);
    if (x <= y) scatter.data[i] += moved_scatter(step, y, x);
  }
}

void fold_scatter(const Fold& step, const OnDevice& device) {
  const Grid<double> scatter = step.into.vectors<double>(step.plan);
  if (step.merges()) return launch_over(device.stream, scatter.size(), add_scatter, step, scatter);
  const auto stack = Parts(device.room(step.plan.batch * scatter.columns * sizeof(double)))
                         .take<double>(step.rows.rows, scatter.columns);
  launch_over(device.stream, stack.size(), stack_about_first, step, stack);
  device.algebra.multiply<double>(
      device.stream,
      {.left = stack, .right = stack, .into = scatter, .turns_left = true, .adds = true});
}

/// Every fold of a run asks for about as much room, so that one's can be used for the next.
Parts room_for_stack(const Plan& plan, const OnDevice& device, std::size_t more) {
  const std::size_t n = plan.most_stacked();
  return Parts(device.room(Plan::aligned(n * plan.columns * plan.number_bytes()) +
                           (4 * Plan::aligned(n * n * sizeof(double))) + Plan::aligned(more)));
}

template <class T>
Grid<T> stack_and_gram(const Fold& step, const OnDevice& device, Parts& parts, Grid<T>& gram) {
  const Grid<T> stack = parts.take<T>(step.stacked(), step.plan.columns);
  gram = parts.take<T>(stack.rows, stack.rows);
  launch_over(device.stream, stack.columns, make_stack<T>, step, stack);
  device.algebra.multiply<T>(device.stream,
                             {.left = stack, .right = stack, .into = gram, .turns_right = true});
  return stack;
}

template <class T>
void weigh(const Fold& step, const OnDevice& device, const Grid<T>& weights, const Grid<T>& stack) {
  check(cudaGetLastError(), "launch a kernel on a Gram matrix");
  device.algebra.multiply<T>(device.stream,
                             {.left = weights,
                              .right = stack,
                              .into = step.into.vectors<T>(step.plan).part(0, weights.rows)});
}

void fold_block(const Fold& step, const OnDevice& device) {
  const std::size_t n = step.stacked();
  const std::size_t made = step.after().used;
  const std::size_t work_bytes = device.algebra.room_for_eigenvectors(device.stream, n);
  Parts parts = room_for_stack(step.plan, device, work_bytes);
  Grid<float> gram;
  const Grid<float> stack = stack_and_gram(step, device, parts, gram);
  const Grid<double> wide = parts.take<double>(n, n);
  int* const failed = parts.take<int>(1, 1).data;
  widen_gram<<<1, gram_threads, 0, device.stream>>>(step, gram, wide);
  device.algebra.eigenvectors(device.stream, wide,
                              {parts.take<std::uint8_t>(1, work_bytes).data, work_bytes}, failed);
  launch_over(device.stream, made * n, narrow_weights, step.into, failed, wide.part(n - made, made),
              gram.data);
  weigh(step, device, gram.part(0, made), stack);
}

void fold_ccipca(const Fold& step, const OnDevice& device) {
  const std::size_t n = step.stacked();
  Parts parts = room_for_stack(step.plan, device, 0);
  Grid<double> gram;
  const Grid<double> stack = stack_and_gram(step, device, parts, gram);
  const Recurrence recurrence{step, parts.take<double>(n, n), gram, parts.take<double>(2, n)};
  recur<<<1, gram_threads, 0, device.stream>>>(recurrence);
  weigh(step, device, recurrence.weights.part(0, step.plan.kept), stack);
}

}  // namespace

void fold(const Fold& step, const OnDevice& device) {
  if (step.plan.method == Method::scatter) return fold_scatter(step, device);
  step.plan.method == Method::block ? fold_block(step, device) : fold_ccipca(step, device);
}

}  // namespace headrace::kernels::pca
