#include "nmt/train/learner.h"

#include "kernels/random.h"
#include "nmt/train/batch_shapes.h"

namespace nmt {
namespace {

Network plan_network(Model& model, const TrainingData& data, int sampled_words, profiler::Profiler* profiler) {
  Capacity capacity;
  const auto include = [&](const Batches& batches) {
    std::pair<std::vector<int>, std::vector<int>> last;
    for (int i = 0; i < batches.size(); ++i) {
      auto lengths = batches.lengths(i);
      if (lengths == last) continue;  // Most batches of a large corpus repeat the last one's lengths.
      capacity.source.include(model.backend().lay_out(lengths.first));
      capacity.target.include(model.backend().lay_out(lengths.second));
      last = std::move(lengths);
    }
  };
  include(data.train);
  const std::int64_t batches = std::min(data.train.group_size(), data.train.size());
  const std::int64_t tokens = batches * std::max(capacity.source.rows, capacity.target.rows);
  model.allocate_gradients(static_cast<int>(std::min<std::int64_t>(tokens, kMaxVocabulary)), sampled_words);
  if (data.valid) include(*data.valid);
  return {model, capacity, kernels::Purpose::training, profiler};
}

}  // namespace

Learner::Learner(const TrainOptions& options, const TrainingData& data, Model& model, Ranks& ranks,
                 profiler::Profiler* profiler)
    : options_(options),
      data_(data),
      model_(model),
      ranks_(ranks),
      profiler_(profiler),
      network_(plan_network(model, data, options.sampled_softmax, profiler)),
      optimizer_(model, options.optim, options.max_grad_norm, options.adam) {
  if (options.average_decay > 0) ema_.emplace(model, options.average_decay);
  if (options.sampled_softmax > 0)
    sampler_.emplace(data.train.count_target_words(data.vocabularies.target.size()), options.sampled_softmax);
  if (ranks.size() > 1) reducer_.emplace(model, ranks, profiler);
}

int Learner::accumulate(int group, std::int64_t step) {
  const auto seed = static_cast<std::uint64_t>(options_.seed);
  std::vector<Batch> batches;
  int sentences = 0;
  {
    const profiler::Scope scope(profiler_, "batching");
    for (const int index : data_.train.group(group))
      sentences += static_cast<int>(batches.emplace_back(data_.train[index]).size());
    if (reducer_) reducer_->choose_rows(batches);
  }
  if (sampler_) {
    const profiler::Scope scope(profiler_, "sampling");
    // A tied embedding has a gradient for BOS too.
    network_.sample_words(sampler_->draw(words_of(batches, &Example::target, {kBos, kEos}),
                                         kernels::hash_counters({seed, static_cast<std::uint64_t>(step)})));
  }
  // The ranks go in rounds of one batch each, which the last may not have for all.
  const int rounds = kernels::divide_up(static_cast<int>(batches.size()), ranks_.size());
  batches.resize(static_cast<std::size_t>(rounds) * ranks_.size());
  if (reducer_ && batches[ranks_.rank()].empty()) reducer_->zero_gradients();
  for (int round = 0; round < rounds; ++round) {
    network_.train(batches[round * ranks_.size() + ranks_.rank()],
                   {options_.model.dropout, seed, step, options_.sparse_gradient}, options_.label_smoothing,
                   round == 0 ? Write::overwrite : Write::add, [&](Stage stage) {
                     if (reducer_ && round + 1 == rounds) reducer_->start(stage);
                   });
  }
  if (reducer_) reducer_->finish();
  return sentences;
}

int Learner::update(int group, std::int64_t step, double learning_rate) {
  const int sentences = accumulate(group, step);
  const profiler::Scope scope(profiler_, "optimizer");
  Work work = optimizer_.step(learning_rate, sentences);
  if (ema_) work += ema_->update(step);
  if (profiler_ != nullptr) profiler_->count(work);
  return sentences;
}

void Learner::warm_up(int group) {
  accumulate(group, 0);
  model_.backend().take_loss();
}

int Learner::warm_up() {
  BatchShapes shapes(model_.backend(), data_.train);
  int batches = 0;
  for (int group = 0; group < data_.train.groups(); ++group) {
    // Every rank must run the same groups, so each one follows the shapes of all.
    const std::span<const int> members = data_.train.group(group);
    bool is_new = false;
    for (int i = 0; i < std::ssize(members); ++i) is_new = shapes.add(members[i], i % ranks_.size()) || is_new;
    if (!is_new) continue;
    warm_up(group);
    batches += static_cast<int>(members.size());
  }
  optimizer_.warm_up();
  if (ema_) ema_->warm_up();
  return batches;
}

std::vector<StoredMatrix> Learner::stored() const {
  std::vector<StoredMatrix> matrices = ema_ ? ema_->stored() : std::vector<StoredMatrix>();
  matrices.insert(matrices.end(), optimizer_.moments().begin(), optimizer_.moments().end());
  return matrices;
}

}  // namespace nmt
