#include "kernels/matrix/algebra.hpp"

#include <cblas.h>

#include <stdexcept>
#include <string>

// LAPACK's own header comes only with LAPACKE. The last three are the lengths of Fortran's strings.
// NOLINTNEXTLINE(*-naming)
extern "C" void dsyevr_(const char* job, const char* range, const char* triangle, const int* n,
                        double* matrix, const int* stride, const double* low, const double* high,
                        const int* first, const int* last, const double* tolerance, int* found,
                        double* values, double* vectors, const int* vectors_stride, int* support,
                        double* work, const int* work_size, int* whole_work,
                        const int* whole_work_size, int* info, std::size_t, std::size_t,
                        std::size_t);

namespace headrace::kernels {
namespace {

// The run's workers are its only threads.
[[maybe_unused]] const bool is_confined = (openblas_set_num_threads(1), true);

CBLAS_TRANSPOSE turned_if(bool turns) { return turns ? CblasTrans : CblasNoTrans; }

template <class T>
auto for_type(auto for_float, auto for_double) {
  return std::get<std::is_same_v<T, float> ? 0 : 1>(std::pair(for_float, for_double));
}

}  // namespace

template <class T>
void multiply(const Product<T>& product) {
  const auto& [left, right, into, turns_left, turns_right, scale, adds, may_round] = product;
  for_type<T>(cblas_sgemm, cblas_dgemm)(CblasRowMajor, turned_if(turns_left),
                                        turned_if(turns_right), into.rows, into.columns,
                                        product.inner(), scale, left.data, left.columns, right.data,
                                        right.columns, adds ? 1 : 0, into.data, into.columns);
}

template <class T>
void multiply_lower(const Product<T>& product) {
  const auto& [left, right, into, turns_left, turns_right, scale, adds, may_round] = product;
  for_type<T>(cblas_ssyrk, cblas_dsyrk)(CblasRowMajor, CblasLower, turned_if(turns_left), into.rows,
                                        product.inner(), scale, left.data, left.columns,
                                        adds ? 1 : 0, into.data, into.columns);
}

template void multiply(const Product<float>&);
template void multiply(const Product<double>&);
template void multiply_lower(const Product<float>&);
template void multiply_lower(const Product<double>&);

std::vector<double> largest_eigenpairs(const Grid<double>& symmetric, const Grid<double>& vectors) {
  const int n = static_cast<int>(symmetric.rows);
  const int first = n - static_cast<int>(vectors.rows) + 1;
  const int work_size = 128 * n;  // More than the least, 26 n, so that it works in blocks.
  const int whole_work_size = 10 * n;
  const double unused = 0;
  std::vector<double> values(n);
  std::vector<double> work(work_size);
  std::vector<int> whole_work(whole_work_size);
  std::vector<int> support(2 * symmetric.rows);
  int found = 0;
  int info = 0;
  // Fortran reads by columns, so our lower triangle is its upper one.
  dsyevr_("V", "I", "U", &n, symmetric.data, &n, &unused, &unused, &first, &n, &unused, &found,
          values.data(), vectors.data, &n, support.data(), work.data(), &work_size,
          whole_work.data(), &whole_work_size, &info, 1, 1, 1);
  if (info != 0 || found != n - first + 1)
    throw std::runtime_error("LAPACK found no eigenvectors: error " + std::to_string(info));
  values.resize(found);
  return values;
}

}  // namespace headrace::kernels
