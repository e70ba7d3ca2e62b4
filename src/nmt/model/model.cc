#include "nmt/model/model.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "kernels/random.h"
#include "nmt/base/errors.h"

namespace nmt {

Model::Model(kernels::Backend& backend, const ModelOptions& options, Vocabularies vocabularies,
             kernels::Purpose purpose, Ranks* split)
    : vocabularies_(std::move(vocabularies)), memory_(backend), parameters_(options, vocabularies_), split_(split) {
  if (split != nullptr) {
    const int words = vocabularies_.target.size();
    if (words / split->size() <= kSpecialCount)
      throw UsageError("-split_generator needs {} target words for each of the {} processes, but there are {} in all",
                       kSpecialCount + 1, split->size(), words);
    for (Parameter* parameter : parameters_.by_target_word())
      parameter->shard = Shard::of(split->rank(), *split, words);
  }
  for (Parameter& parameter : parameters_.all) {
    const bool constant = purpose == kernels::Purpose::inference && parameter.is_gemm_operand();
    parameter.weight.rebind(constant ? memory_.constant(parameter.rows(), parameter.cols())
                                     : memory_.matrix(parameter.rows(), parameter.cols()));
    // A page goes to the memory of the socket that first writes it. These threads are the ones that will update it.
    if (purpose == kernels::Purpose::training) backend.zero(parameter.value());
  }
}

void Model::initialize(double range, std::uint64_t seed) {
  std::vector<float> values;
  std::uint64_t number = 0;
  for (const Parameter& parameter : parameters_.all) {
    std::uint64_t counter = kernels::hash_counters({seed, number++});
    const auto unit = [&] { return static_cast<double>(kernels::hash_counters({counter++}) >> 11U) * 0x1p-53; };
    // Torch draws an embedding from the standard normal distribution, and all else within 1 / sqrt(fan-in). A table
    // that is also the generator's weight counts as that, since logits of such a size would saturate the softmax.
    const bool normal = range == 0 && parameter.initializer == Initializer::uniform_with_zero_pad &&
                        &parameter != parameters_.generator.weight;
    counter += parameter.first_word() * parameter.values_per_word() * (normal ? 2 : 1);
    const double bound =
        range > 0 ? range : 1 / std::sqrt(parameter.is_vector() ? options().rnn_size : parameter.cols());
    const auto draw = [&] {
      const double first = unit();
      if (!normal) return (2 * first - 1) * bound;
      return std::sqrt(-2 * std::log1p(-first)) * std::cos(2 * std::numbers::pi * unit());
    };
    for_each_slice(parameter.value(), [&](kernels::Matrix slice, int first_row) {
      values.resize(slice.size());
      for (float& value : values) value = static_cast<float>(draw());
      static_assert(kPad == 0);
      if (parameter.initializer == Initializer::uniform_with_zero_pad && parameter.first_word() + first_row == 0) {
        std::fill_n(values.begin(), slice.cols, 0.0F);
      }
      backend().upload(values.data(), slice);
    });
    parameter.weight.values_changed();
  }
}

void Model::allocate_gradients(int tokens, int sampled_words) {
  for (Parameter& parameter : parameters_.all) {
    if (parameter.frozen()) continue;
    const bool sampled = sampled_words > 0 && parameter.group == OptimizerGroup::output;
    if (!sampled && parameter.group != OptimizerGroup::embedding) {
      parameter.gradient = memory_.matrix(parameter.rows(), parameter.cols());
      continue;
    }
    const int words = parameter.by_word(parameter.value()).rows;
    const int most = std::min(tokens + kSpecialCount + (sampled ? sampled_words : 0), words);
    parameter.gradient = parameter.is_vector() ? memory_.matrix(1, most) : memory_.matrix(most, parameter.cols());
    parameter.used = UsedRows(words);
  }
}

}  // namespace nmt
