#include <cmath>

#include "kernels/conformance.h"

namespace nmt::test {
namespace {

using namespace kernels;

NMT_CONFORMANCE_SUITE(Update);

ParameterUpdate with_zero_moments(Backend& backend, Arguments& make, ParameterUpdate parameter) {
  parameter.mean = make.random(parameter.value.rows, parameter.value.cols, 1e-6F);
  parameter.variance = make.random(parameter.value.rows, parameter.value.cols, 1e-12F);
  backend.zero(parameter.mean);
  backend.zero(parameter.variance);
  return parameter;
}

TEST_P(Update, DenseAndRowSparseWithAndWithoutClipping) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const UpdateMethod method :
         {UpdateMethod::sgd, UpdateMethod::adam, UpdateMethod::adagrad, UpdateMethod::adadelta}) {
      std::vector<ParameterUpdate> parameters;
      for (const int cols : kAwkwardWidths) {
        parameters.push_back(with_zero_moments(backend, make, {make.random(5, cols), make.random(5, cols)}));
        parameters.push_back(with_zero_moments(
            backend, make,
            {make.random(5, cols), make.random(2, cols), make.indices({3, 1}), make.indices({-1, 1, -1, 0, -1})}));
        parameters.back().lazy = cols % 2 == 1;
        parameters.back().decays = parameters.size() % 4 == 0;
        parameters.end()[-2].decays = parameters.size() % 4 != 0;
      }
      for (const double max_norm : {0.0, 2.0, 1e6}) {
        backend.update(parameters, {method, 0.3, 0.5, max_norm, {.beta1 = 0.8, .beta2 = 0.95, .weight_decay = 0.5}});
        make.note(backend.update_counters().gradient_norm);
        make.note(static_cast<double>(backend.update_counters().applied));
      }
      make.note(backend.squared_norm(parameters));
    }
  });
}

// One parameter of two values, with results worked out by hand.
class Pair {
 public:
  explicit Pair(const BackendCase& backend_case)
      : backend_(backend_case.make()),
        make_(*backend_),
        parameter_(with_zero_moments(*backend_, make_, {make_.random(1, 2), make_.random(1, 2)})) {
    backend_->zero(parameter_.value);
  }

  std::vector<float> update(const std::vector<float>& gradient, const UpdateRule& rule) {
    backend_->upload(gradient.data(), parameter_.gradient);
    backend_->update({parameter_}, rule);
    return to_host(*backend_, parameter_.value);
  }

  UpdateCounters counters() { return backend_->update_counters(); }

 private:
  std::unique_ptr<Backend> backend_;
  Arguments make_;
  ParameterUpdate parameter_;
};

TEST_P(Update, SgdScalesBeforeItClips) {
  Pair pair(GetParam());
  EXPECT_TRUE(all_close(pair.update({6, -8}, {UpdateMethod::sgd, 0.1, 0.5, 7}), {-0.3F, 0.4F}, 1e-6));
  EXPECT_TRUE(all_close(pair.update({6, -8}, {UpdateMethod::sgd, 0.1, 0.5, 1}), {-0.36F, 0.48F}, 1e-6));
  EXPECT_DOUBLE_EQ(pair.counters().gradient_norm, 5);
}

TEST_P(Update, TakesTheNormOfAllRanksIfItIsGiven) {
  Pair pair(GetParam());
  UpdateRule rule{.learning_rate = 0.1, .max_norm = 1, .knows_norm = true, .squared_norm = 400};
  EXPECT_TRUE(all_close(pair.update({6, -8}, rule), {-0.03F, 0.04F}, 1e-6));
  rule.squared_norm = NAN;
  EXPECT_TRUE(all_close(pair.update({6, -8}, rule), {-0.03F, 0.04F}, 1e-6));
  EXPECT_EQ(pair.counters().skipped, 1);
}

TEST_P(Update, AdamCorrectsItsBiasAndAddsEpsilonAfterwards) {
  Pair pair(GetParam());
  // The first step is rate * g / (|g| + epsilon).
  EXPECT_TRUE(all_close(pair.update({2, 1e-8F}, {UpdateMethod::adam, 0.1}), {-0.1F, -0.05F}, 1e-5));
  // Then the mean is (0.18 - 0.1) / 0.19, and the variance (0.003996 + 0.001) / 0.001999.
  EXPECT_TRUE(all_close(pair.update({-1, 1e-8F}, {UpdateMethod::adam, 0.1}), {-0.1266337F, -0.1F}, 1e-5));
}

TEST_P(Update, SkipsAndCountsAGradientThatIsNotFinite) {
  Pair pair(GetParam());
  EXPECT_EQ(pair.update({1, INFINITY}, {UpdateMethod::adam, 0.1, 1, 5}), (std::vector<float>{0, 0}));
  EXPECT_EQ(pair.update({NAN, 1}, {UpdateMethod::adam, 0.1}), (std::vector<float>{0, 0}));
  EXPECT_EQ(pair.counters().skipped_in_a_row, 2);
  EXPECT_TRUE(all_close(pair.update({1, -1}, {UpdateMethod::adam, 0.1}), {-0.1F, 0.1F}, 1e-5));
  EXPECT_EQ(pair.counters().applied, 1);
  EXPECT_EQ(pair.counters().skipped, 2);
  EXPECT_EQ(pair.counters().skipped_in_a_row, 0);
}

}  // namespace
}  // namespace nmt::test
