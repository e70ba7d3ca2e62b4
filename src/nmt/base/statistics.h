#pragma once

#include <vector>

namespace nmt {

// Returns the coefficients, none of them negative, whose products with each row come nearest to that row's target in
// least squares. The rows have equal lengths, and there is at least one.
[[nodiscard]] std::vector<double> fit_nonnegative(const std::vector<std::vector<double>>& rows,
                                                  const std::vector<double>& targets);

// Returns how many standard deviations hold 95% of Student's t distribution, to two digits.
[[nodiscard]] double student_t95(int degrees_of_freedom);

// Returns the sample's standard deviation. It needs two values.
[[nodiscard]] double standard_deviation(const std::vector<double>& values);

}  // namespace nmt
