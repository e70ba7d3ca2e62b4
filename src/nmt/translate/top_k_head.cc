#include "nmt/translate/top_k_head.h"

#include <limits>

#include "kernels/host_memory.h"
#include "nmt/base/errors.h"

namespace nmt {
namespace {

const Shortlist& first_shortlist(std::span<Model* const> models) {
  for (const Model* model : models) {
    if (const std::optional<Shortlist>& shortlist = model->shortlist()) return *shortlist;
  }
  throw Error("the model has no shortlist");
}

}  // namespace

TopKHead::TopKHead(std::span<Model* const> models, int max_rows, int choices, bool uses_shortlist,
                   profiler::Profiler* profiler)
    : models_(models), backend_(models[0]->backend()), profiler_(profiler), memory_(backend_) {
  constexpr int kMaxLogitRows = 256;  // This bounds the memory of a wide search over a large vocabulary.
  const int words = models[0]->vocabularies().target.size();
  const int per_row = std::min(kSpecialCount + choices, words);
  if (std::int64_t{max_rows} * per_row > std::numeric_limits<int>::max())
    throw kernels::OutOfMemory("out of memory: a step of the search has over 2 billion candidates");
  logits_ = memory_.matrix(std::min(max_rows, kMaxLogitRows), words + (uses_shortlist ? 1 : 0));
  log_probs_ = memory_.matrix(max_rows, per_row);
  words_ = memory_.indices(max_rows * per_row);
  if (uses_shortlist) shortlist_ = &first_shortlist(models);
  for (const Model* model : models) {
    if (uses_shortlist) {
      listed_.emplace_back(*model, *shortlist_, logits_.rows);
    } else {
      backend_.prepare_gemm(model->parameters().generator.weight->weight, logits_.rows, kernels::Purpose::inference);
    }
  }
  if (models.size() == 1) return;
  mixture_ = memory_.matrix(logits_.rows, logits_.cols);
  no_bias_ = memory_.matrix(1, logits_.cols);
  backend_.zero(no_bias_);
}

void TopKHead::begin(const Batch& batch) {
  if (shortlist_ == nullptr) return;
  const profiler::Scope scope(profiler_, "shortlist");
  // Filler gives each sentence a GEMM of its own, and enough words for a row's choices.
  const auto fewest =
      static_cast<std::size_t>(std::max<std::ptrdiff_t>(log_probs_.cols - std::ssize(shortlist_->frequent), 1));
  own_words_.clear();
  for (const Example& example : batch) {
    std::vector<WordId>& words = own_words_.emplace_back(shortlist_->translations_of(example.source));
    if (words.size() < fewest) words.resize(fewest, kPad);
  }
  for (ListedWords& listed : listed_) listed.begin(own_words_);
}

TopKWords TopKHead::rank(const std::vector<Continuation>& hypotheses, const std::vector<Matrix>& outputs,
                         const std::vector<Matrix>& attention, bool needs_softmax) {
  const int rows = outputs[0].rows;
  for (int first = 0; first < rows; first += logits_.rows)
    rank_rows(std::span(hypotheses).subspan(first, std::min(logits_.rows, rows - first)), outputs, first,
              needs_softmax);

  const profiler::Scope scope(profiler_, "search");
  std::vector<float> log_probs(log_probs_.top(rows).size());
  std::vector<WordId> words(log_probs.size());
  std::vector<std::vector<float>> weights(attention.size());
  kernels::Downloads downloads{{{log_probs_.top(rows), log_probs.data()}},
                               {{words_.capacity().range(0, rows * log_probs_.cols), words.data()}}};
  for (std::size_t m = 0; m < attention.size(); ++m) {
    weights[m].resize(attention[m].size());
    downloads.matrices.emplace_back(attention[m], weights[m].data());
  }
  backend_.download_together(downloads);

  TopKWords choices{.per_row = static_cast<std::size_t>(log_probs_.cols)};
  for (std::size_t i = 0; i < words.size(); ++i)
    choices.all.push_back({word_at(hypotheses[i / choices.per_row].sentence, words[i]), log_probs[i]});
  if (attention.empty()) return choices;
  choices.attention_per_row = attention[0].cols;
  choices.attention.resize(attention[0].size());
  for (const std::vector<float>& of_model : weights) {
    for (std::size_t i = 0; i < of_model.size(); ++i)
      choices.attention[i] += of_model[i] / static_cast<float>(weights.size());
  }
  return choices;
}

std::vector<TopKHead::RowGroup> TopKHead::group_rows(std::span<const Continuation> hypotheses) const {
  std::vector<RowGroup> groups;
  for (int row = 0; row < std::ssize(hypotheses); ++row) {
    const int sentence = shortlist_ != nullptr ? hypotheses[row].sentence : 0;
    if (groups.empty() || groups.back().sentence != sentence) groups.push_back({sentence, row, 0});
    ++groups.back().rows;
  }
  return groups;
}

void TopKHead::compute_logits(std::size_t model, Matrix outputs, const std::vector<RowGroup>& groups) {
  const profiler::Scope scope(profiler_, "generator");
  const auto multiply = [&](int first, int rows, const kernels::Weight& weight, int first_column) {
    if (profiler_ != nullptr) profiler_->count(gemm_work(backend_, weight.values(), rows));
    backend_.gemm(outputs.row_range(first, rows), weight, kernels::Orientation::transposed,
                  logits_.row_range(first, rows).columns(first_column, weight.values().rows), Write::overwrite);
  };
  if (shortlist_ == nullptr) return multiply(0, outputs.rows, models_[model]->parameters().generator.weight->weight, 0);
  const ListedWords& listed = listed_[model];
  multiply(0, outputs.rows, listed.frequent(), 0);
  for (const RowGroup& group : groups)
    multiply(group.first, group.rows, listed.own(group.sentence), listed.frequent().values().rows);
}

Matrix TopKHead::bias_of(std::size_t model, const RowGroup& group) const {
  return shortlist_ != nullptr ? listed_[model].bias(group.sentence)
                               : models_[model]->parameters().generator.bias->value();
}

// An ensemble's probabilities are summed, and the softmax in `log_softmax_top_k` makes that sum a mean.
void TopKHead::rank_rows(std::span<const Continuation> hypotheses, const std::vector<Matrix>& outputs, int first,
                         bool needs_softmax) {
  const bool mixes = mixture_.present();
  const std::vector<RowGroup> groups = group_rows(hypotheses);
  const auto part_of = [&](Matrix scores, const RowGroup& group) {
    return scores.row_range(group.first, group.rows).columns(0, bias_of(0, group).cols);
  };
  for (std::size_t m = 0; m < models_.size(); ++m) {
    compute_logits(m, outputs[m].row_range(first, static_cast<int>(hypotheses.size())), groups);
    if (!mixes) break;
    const profiler::Scope scope(profiler_, "softmax");
    for (const RowGroup& group : groups) {
      backend_.ensemble_log_softmax(part_of(logits_, group), bias_of(m, group), part_of(mixture_, group),
                                    m == 0 ? Write::overwrite : Write::add);
    }
  }
  const profiler::Scope scope(profiler_, "softmax");
  const int per_row = log_probs_.cols;
  for (const RowGroup& group : groups) {
    const Matrix logits = part_of(mixes ? mixture_ : logits_, group);
    if (profiler_ != nullptr) profiler_->count(traffic(static_cast<double>(logits.size())));
    backend_.log_softmax_top_k({.logits = logits,
                                .bias = mixes ? no_bias_.columns(0, logits.cols) : bias_of(0, group),
                                .reserved = kSpecialCount,
                                .log_probs = log_probs_.row_range(first + group.first, group.rows),
                                .words = words_.capacity().range((first + group.first) * per_row, group.rows * per_row),
                                .ranks_only = !needs_softmax});
  }
}

WordId TopKHead::word_at(int sentence, int column) const {
  if (shortlist_ == nullptr) return column;
  const std::vector<WordId>& frequent = shortlist_->frequent;
  return column < std::ssize(frequent) ? frequent.at(column) : own_words_[sentence].at(column - frequent.size());
}

}  // namespace nmt
