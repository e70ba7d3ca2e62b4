#include "nmt/train/learner.h"

#include "kernels/random.h"

namespace nmt {
namespace {

Network plan_network(Model& model, const TrainingData& data, int sampled_words, profiler::Profiler* profiler) {
  Capacity capacity;
  const auto include = [&](const Batches& batches) {
    for (int i = 0; i < batches.size(); ++i) capacity.include(model.backend(), batches[i]);
  };
  include(data.train);
  const std::int64_t tokens = std::ssize(data.train.group(0)) * std::max(capacity.source.rows, capacity.target.rows);
  model.allocate_gradients(static_cast<int>(std::min<std::int64_t>(tokens, kMaxVocabulary)), sampled_words);
  if (data.valid) include(*data.valid);
  return {model, capacity, kernels::Purpose::training, profiler};
}

std::vector<std::int64_t> target_counts(const TrainingData& data) {
  std::vector<std::int64_t> counts(data.vocabularies.target.size());
  const Corpus& corpus = data.train.corpus();
  for (int pair = 0; pair < corpus.size(); ++pair) {
    for (const WordId word : corpus[pair].target) ++counts[word];
  }
  return counts;
}

}  // namespace

Learner::Learner(const TrainOptions& options, const TrainingData& data, Model& model, profiler::Profiler* profiler)
    : options_(options),
      data_(data),
      model_(model),
      profiler_(profiler),
      network_(plan_network(model, data, options.sampled_softmax, profiler)),
      optimizer_(model, options.optim, options.max_grad_norm) {
  if (options.average_decay > 0) average_.emplace(model, options.average_decay);
  if (options.sampled_softmax > 0) sampler_.emplace(target_counts(data), options.sampled_softmax);
}

void Learner::sample_words(int group, std::int64_t step) {
  const profiler::Scope scope(profiler_, "sampling");
  std::vector<WordId> needed{kBegin, kEnd};  // a shared embedding has a gradient for the first
  for (const int index : data_.train.group(group)) {
    for (const Example& example : data_.train[index])
      needed.insert(needed.end(), example.target.begin(), example.target.end());
  }
  network_.sample_words(sampler_->draw(
      needed, kernels::hash_counters({static_cast<std::uint64_t>(options_.seed), static_cast<std::uint64_t>(step)})));
}

int Learner::accumulate(int group, std::int64_t step) {
  const DropoutDraw dropout{options_.model.dropout, static_cast<std::uint64_t>(options_.seed), step};
  if (sampler_) sample_words(group, step);
  int sentences = 0;
  for (const int index : data_.train.group(group)) {
    Batch batch;
    {
      const profiler::Scope scope(profiler_, "batching");
      batch = data_.train[index];
    }
    network_.train(batch, dropout, options_.label_smoothing, sentences == 0 ? Write::overwrite : Write::add);
    sentences += static_cast<int>(batch.size());
  }
  return sentences;
}

int Learner::update(int group, std::int64_t step, double learning_rate) {
  const int sentences = accumulate(group, step);
  const profiler::Scope scope(profiler_, "optimizer");
  double bytes = optimizer_.step(learning_rate, sentences);
  if (average_) bytes += average_->update(step);
  if (profiler_ != nullptr) profiler_->count({.bytes = bytes});
  return sentences;
}

void Learner::rehearse(int group) {
  accumulate(group, 0);
  model_.backend().take_loss();
}

std::vector<StoredMatrix> Learner::stored() const {
  std::vector<StoredMatrix> matrices = average_ ? average_->stored() : std::vector<StoredMatrix>();
  matrices.insert(matrices.end(), optimizer_.moments().begin(), optimizer_.moments().end());
  return matrices;
}

}  // namespace nmt
