#include "nmt/prediction/synthetic_run.h"

#include <cmath>

#include "kernels/random.h"

namespace nmt {
namespace {

// The logarithm of a word's rank is uniform, as under Zipf's law.
std::vector<WordId> random_words(const SyntheticShape& shape) {
  std::vector<WordId> words(std::size_t{3} * shape.sentences * shape.length);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const double unit = static_cast<double>(kernels::hash_counters({i}) >> 11U) * 0x1p-53;
    words[i] = kSpecialCount - 1 + static_cast<WordId>(std::pow(shape.words - kSpecialCount, unit));
  }
  return words;
}

// In a corpus, the targets of equally long sources differ by about a third either way.
Batch cut_into_pairs(std::span<const WordId> words, const SyntheticShape& shape) {
  Batch batch;
  for (int pair = 0; pair < shape.sentences; ++pair) {
    const std::span<const WordId> own = words.subspan(std::size_t{3} * pair * shape.length);
    const auto length = std::lround(shape.length * (0.7 + 0.6 * pair / shape.sentences));
    batch.push_back({own.first(shape.length), own.subspan(shape.length, length), pair + 1});
  }
  return batch;
}

Vocabularies numbered_words(int count) {
  Vocabulary vocabulary;
  while (vocabulary.size() < count) vocabulary.add(std::to_string(vocabulary.size()));
  return {vocabulary, vocabulary};
}

Network prepare_network(Model& model, const Batch& batch, profiler::Profiler& profiler) {
  constexpr double kInitialRange = 0.1;
  model.initialize(kInitialRange, 1);
  // The cost of a sparse gradient depends on the probabilities, so these follow Zipf's law too.
  const Matrix bias = model.parameters().generator.bias->value();
  std::vector<float> log_odds(bias.cols);
  for (int word = 0; word < bias.cols; ++word) log_odds[word] = -std::log(static_cast<float>(word + 1));
  model.backend().upload(log_odds.data(), bias);
  Capacity capacity;
  capacity.include(model.backend(), batch);
  model.allocate_gradients(std::max(capacity.source.rows, capacity.target.rows));
  return {model, capacity, kernels::Purpose::training, &profiler};
}

}  // namespace

double SyntheticShape::parameters() const {
  return static_cast<double>(ModelParameters(model(), {words, words}).all.count());
}

SyntheticRun::SyntheticRun(const SyntheticShape& shape, kernels::Backend& backend, profiler::Profiler& profiler)
    : words_(random_words(shape)),
      batch_(cut_into_pairs(words_, shape)),
      sparse_gradient_(shape.sparse_gradient),
      profiler_(profiler),
      model_(backend, shape.model(), numbered_words(shape.words)),
      network_(prepare_network(model_, batch_, profiler)),
      optimizer_(model_, shape.method, /*max_norm=*/5) {}

void SyntheticRun::update() {
  {
    const profiler::Scope train(&profiler_, "train");
    network_.train(batch_, {.rate = model_.options().dropout, .sparse_gradient = sparse_gradient_},
                   /*label_smoothing=*/0, Write::overwrite);
    const profiler::Scope scope(&profiler_, "optimizer");
    profiler_.count(optimizer_.step(/*learning_rate=*/0, static_cast<int>(batch_.size())));
  }
  model_.backend().take_loss();
}

}  // namespace nmt
