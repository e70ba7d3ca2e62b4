#include "nmt/train/unigram_bias.h"

#include <cmath>
#include <numeric>

namespace nmt {

void set_unigram_bias(Model& model, const Batches& batches) {
  constexpr double kPseudoCount = 5;  // A word that the targets lack needs a finite bias too.
  const std::vector<std::int64_t> counts = batches.count_target_words(model.vocabularies().target.size());
  const auto log_count = [](std::int64_t count) { return std::log(static_cast<double>(count) + kPseudoCount); };

  // The softmax ignores a common offset, and biases around zero lose least to rounding.
  const double mean = std::transform_reduce(counts.begin(), counts.end(), 0.0, std::plus{}, log_count) /
                      static_cast<double>(counts.size());
  std::vector<float> values;
  for (const std::int64_t count : counts) values.push_back(static_cast<float>(log_count(count) - mean));
  const Parameter& bias = *model.parameters().generator.bias;
  model.backend().upload(&values[bias.first_word()], bias.value());
  bias.weight.values_changed();
}

}  // namespace nmt
