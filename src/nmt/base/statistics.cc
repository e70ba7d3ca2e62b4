#include "nmt/base/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace nmt {

// The fits have a handful of coefficients, so coordinate descent on the normal equations is fast enough.
std::vector<double> fit_nonnegative(const std::vector<std::vector<double>>& rows, const std::vector<double>& targets) {
  constexpr int kSweeps = 5000;
  const std::size_t size = rows.at(0).size();
  std::vector<std::vector<double>> gram(size, std::vector<double>(size));
  std::vector<double> moments(size);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < size; ++i) {
      moments[i] += rows[row][i] * targets[row];
      for (std::size_t j = 0; j < size; ++j) gram[i][j] += rows[row][i] * rows[row][j];
    }
  }
  std::vector<double> coefficients(size);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t i = 0; i < size; ++i) {
      if (gram[i][i] == 0) continue;
      const double explained = std::inner_product(gram[i].begin(), gram[i].end(), coefficients.begin(), 0.0);
      coefficients[i] = std::max(0.0, coefficients[i] + (moments[i] - explained) / gram[i][i]);
    }
  }
  return coefficients;
}

double student_t95(int degrees_of_freedom) {
  constexpr std::array kFew{12.7, 4.3, 3.2, 2.8, 2.6, 2.4, 2.4, 2.3, 2.3};
  if (degrees_of_freedom > std::ssize(kFew)) return 1.96 + 2.7 / degrees_of_freedom;
  return kFew.at(std::max(degrees_of_freedom, 1) - 1);
}

double standard_deviation(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (count - 1));
}

}  // namespace nmt
