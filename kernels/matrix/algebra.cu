#include <cublas_v2.h>
#include <cusolverDn.h>

#include <map>
#include <mutex>

#include "kernels/launch.cuh"
#include "kernels/matrix/algebra.hpp"
#include "kernels/matrix/jacobi.hpp"

namespace headrace::kernels::cuda {
namespace {

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
}

void check_solver(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error("cuSOLVER failed with status " + std::to_string(status));
}

}  // namespace

struct Algebra::Handles {
  Handles() = default;
  Handles(const Handles&) = delete;
  ~Handles() {
    if (blas_ != nullptr) cublasDestroy(blas_);
    if (solver_ != nullptr) cusolverDnDestroy(solver_);
  }

  cublasHandle_t blas(Stream stream) {
    if (blas_ != nullptr) return blas_;
    check_blas(cublasCreate(&blas_));
    check_blas(cublasSetStream(blas_, stream));
    return blas_;
  }

  cusolverDnHandle_t solver(Stream stream) {
    if (solver_ != nullptr) return solver_;
    check_solver(cusolverDnCreate(&solver_));
    check_solver(cusolverDnSetStream(solver_, stream));
    return solver_;
  }

 private:
  cublasHandle_t blas_ = nullptr;
  cusolverDnHandle_t solver_ = nullptr;
};

struct Algebra::ByStream {
  std::mutex mutex;
  std::map<Stream, Handles> handles;
};

Algebra::Algebra() : all_(std::make_unique<ByStream>()) { prepare_jacobi(); }
Algebra::~Algebra() = default;

Algebra::Handles& Algebra::handles_of(Stream stream) const {
  const std::scoped_lock lock(all_->mutex);
  return all_->handles[stream];
}

// cuBLAS reads by columns, and so sees the transposes. Their product is taken the other way round.
template <class T>
void Algebra::multiply(Stream stream, const Product<T>& product) const {
  const auto& [left, right, into, turns_left, turns_right, scale, adds, may_round] = product;
  const auto gemm =
      std::get<std::is_same_v<T, float> ? 0 : 1>(std::pair(&cublasSgemm, &cublasDgemm));
  const T kept = adds ? 1 : 0;
  const cublasHandle_t blas = handles_of(stream).blas(stream);
  check_blas(cublasSetMathMode(blas, may_round ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
  check_blas(gemm(blas, turns_right ? CUBLAS_OP_T : CUBLAS_OP_N,
                  turns_left ? CUBLAS_OP_T : CUBLAS_OP_N, into.columns, into.rows, product.inner(),
                  &scale, right.data, right.columns, left.data, left.columns, &kept, into.data,
                  into.columns));
}

template void Algebra::multiply(Stream, const Product<float>&) const;
template void Algebra::multiply(Stream, const Product<double>&) const;

std::size_t Algebra::room_for_eigenvectors(Stream stream, std::size_t rows) const {
  if (jacobi_takes(rows)) return 0;
  int work = 0;
  check_solver(cusolverDnDsyevd_bufferSize(handles_of(stream).solver(stream),
                                           CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, rows,
                                           nullptr, rows, nullptr, &work));
  return (work + rows) * sizeof(double);
}

void Algebra::eigenvectors(Stream stream, const Grid<double>& symmetric,
                           std::span<std::uint8_t> room, int* failed) const {
  if (jacobi_takes(symmetric.rows)) return jacobi(stream, symmetric, failed);
  auto* const work = reinterpret_cast<double*>(room.data());
  const std::size_t work_size = (room.size() / sizeof(double)) - symmetric.rows;
  check_solver(cusolverDnDsyevd(handles_of(stream).solver(stream), CUSOLVER_EIG_MODE_VECTOR,
                                CUBLAS_FILL_MODE_LOWER, symmetric.rows, symmetric.data,
                                symmetric.rows, work + work_size, work, work_size, failed));
}

}  // namespace headrace::kernels::cuda
