#include "nmt/search/top_k_head.h"

#include <functional>
#include <limits>

#include "kernels/host_memory.h"

namespace nmt {
namespace {

const Shortlist* first_shortlist(std::span<Model* const> models) {
  for (const Model* model : models) {
    if (const std::optional<Shortlist>& shortlist = model->shortlist()) return &*shortlist;
  }
  return nullptr;
}

// Turns each rank's choices among its shard into the choices among all words. A row's first entry is of the shard's
// first word, so its logit tells the log of the shard's sum.
void merge_shards(TopKWords& choices, const std::vector<float>& first_logits, Ranks& ranks,
                  profiler::Profiler* profiler) {
  const std::vector<std::string> all_choices = ranks.all_gather(as_message(choices.all), profiler);
  const std::vector<std::string> all_logits = ranks.all_gather(as_message(first_logits), profiler);
  std::vector<std::vector<ScoredWord>> rows(first_logits.size());
  std::vector<double> log_sums(rows.size(), -INFINITY);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const std::vector<ScoredWord> words = values_in<ScoredWord>(all_choices[rank]);
    const std::vector<float> logits = values_in<float>(all_logits[rank]);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto own = std::span(words).subspan(row * choices.per_row, choices.per_row);
      const float log_sum = logits[row] - own[0].log_prob;
      log_sums[row] = log_add_exp(log_sums[row], log_sum);
      for (const auto& [word, log_prob] : own) rows[row].push_back({word, log_prob + log_sum});
    }
  }
  choices.all.clear();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::stable_sort(std::span(rows[row]).subspan(kSpecialCount), std::greater{}, &ScoredWord::log_prob);
    for (const auto& [word, logit] : std::span(rows[row]).first(choices.per_row))
      choices.all.push_back({word, static_cast<float>(logit - log_sums[row])});
  }
}

}  // namespace

TopKHead::TopKHead(std::span<Model* const> models, int max_rows, RowSize max_size, profiler::Profiler* profiler)
    : models_(models), backend_(models[0]->backend()), profiler_(profiler), memory_(backend_) {
  constexpr int kMaxLogitRows = 256;  // This bounds the memory of a wide search over a large vocabulary.
  const int words = models[0]->parameters().generator.weight->rows();
  const int per_row = std::min(kSpecialCount + max_size.choices, words);
  if (std::int64_t{max_rows} * std::max(per_row, max_size.forced) > std::numeric_limits<int>::max())
    throw kernels::OutOfMemory("out of memory: a step of the search has over 2 billion candidates");
  shortlist_ = first_shortlist(models);
  const bool uses_shortlist = shortlist_ != nullptr;
  logits_ = memory_.matrix(std::min(max_rows, kMaxLogitRows), words + (uses_shortlist ? 1 : 0));
  log_probs_ = memory_.matrix(max_rows, per_row);
  words_ = memory_.indices(max_rows * per_row);
  if (models[0]->split() != nullptr) first_logits_ = memory_.matrix(max_rows, 1);
  if (max_size.forced > 0) {
    forced_log_probs_ = memory_.matrix(max_rows, max_size.forced);
    forced_ = memory_.indices(max_rows * max_size.forced);
  }
  if (uses_shortlist) {
    for (int column = 0; const WordId word : shortlist_->frequent) frequent_columns_[word] = column++;
  }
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

void TopKHead::begin(const Batch& batch, std::span<const Constraints> constraints) {
  if (shortlist_ == nullptr) return;
  const profiler::Scope scope(profiler_, "shortlist");
  // Filler gives each sentence a GEMM of its own, and enough words for a row's choices.
  const auto fewest =
      static_cast<std::size_t>(std::max<std::ptrdiff_t>(log_probs_.cols - std::ssize(shortlist_->frequent), 1));
  own_words_.clear();
  for (std::size_t i = 0; i < batch.size(); ++i) {
    std::vector<WordId>& words = own_words_.emplace_back(shortlist_->translations_of(batch[i].source));
    for (const WordId word : constraints.empty() ? std::vector<WordId>() : constraints[i].words()) {
      if (!frequent_columns_.contains(word) && std::ranges::count(words, word) == 0) words.push_back(word);
    }
    if (words.size() < fewest) words.resize(fewest, kPad);
  }
  for (ListedWords& listed : listed_) listed.begin(own_words_);
}

// A row with fewer forced words than others is filled up with the first column.
Indices TopKHead::upload_forced(const SearchStep& step) {
  std::vector<std::int32_t> columns(step.hypotheses.size() * step.size.forced);
  for (std::size_t row = 0; row < step.hypotheses.size(); ++row) {
    for (std::size_t k = 0; k < step.forced[row].size(); ++k)
      columns[row * step.size.forced + k] = column_of(step.hypotheses[row].sentence, step.forced[row][k]);
  }
  return forced_.upload(columns);
}

TopKWords TopKHead::rank(const SearchStep& step, const std::vector<Matrix>& outputs,
                         const std::vector<Matrix>& attention, bool needs_softmax) {
  const std::vector<Continuation>& hypotheses = step.hypotheses;
  const int rows = outputs[0].rows;
  const int per_row = std::min(kSpecialCount + step.size.choices, log_probs_.cols);
  kernels::TopK results{.log_probs = log_probs_.top(rows).columns(0, per_row),
                        .words = words_.capacity().range(0, rows * per_row),
                        .ranks_only = !needs_softmax && !first_logits_.present()};
  if (step.size.forced > 0) {
    results.forced = upload_forced(step);
    results.forced_log_probs = forced_log_probs_.top(rows).columns(0, step.size.forced);
  }
  for (int first = 0; first < rows; first += logits_.rows)
    rank_rows(std::span(hypotheses).subspan(first, std::min(logits_.rows, rows - first)), outputs, first, results);

  const profiler::Scope scope(profiler_, "search");
  TopKWords choices{.per_row = static_cast<std::size_t>(per_row),
                    .forced = std::vector<float>(results.forced.size),
                    .forced_per_row = static_cast<std::size_t>(step.size.forced)};
  std::vector<float> log_probs(results.words.size);
  std::vector<WordId> words(log_probs.size());
  std::vector<std::vector<float>> weights(attention.size());
  kernels::Downloads downloads{{{results.log_probs, log_probs.data()}}, {{results.words, words.data()}}};
  if (step.size.forced > 0) downloads.matrices.emplace_back(results.forced_log_probs, choices.forced.data());
  for (std::size_t m = 0; m < attention.size(); ++m) {
    weights[m].resize(attention[m].size());
    downloads.matrices.emplace_back(attention[m], weights[m].data());
  }
  backend_.download_together(downloads);

  for (std::size_t i = 0; i < words.size(); ++i)
    choices.all.push_back({word_at(hypotheses[i / choices.per_row].sentence, words[i]), log_probs[i]});
  if (Ranks* ranks = models_[0]->split()) {
    std::vector<float> logits = kernels::to_host(backend_, first_logits_.top(rows));
    const float bias = kernels::to_host(backend_, bias_of(0, {}).columns(0, 1))[0];
    for (float& logit : logits) logit += bias;
    merge_shards(choices, logits, *ranks, profiler_);
  }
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
                         const kernels::TopK& results) {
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
  const int per_row = results.log_probs.cols;
  const int forced = results.forced_log_probs.cols;
  for (const RowGroup& group : groups) {
    const Matrix logits = part_of(mixes ? mixture_ : logits_, group);
    if (profiler_ != nullptr) profiler_->count(traffic(static_cast<double>(logits.size())));
    const int row = first + group.first;
    if (first_logits_.present())
      backend_.copy(logits.columns(0, 1), first_logits_.row_range(row, group.rows), Write::overwrite);
    backend_.log_softmax_top_k(
        {.logits = logits,
         .bias = mixes ? no_bias_.columns(0, logits.cols) : bias_of(0, group),
         .reserved = kSpecialCount,
         .log_probs = results.log_probs.row_range(row, group.rows),
         .words = results.words.range(row * per_row, group.rows * per_row),
         .ranks_only = results.ranks_only,
         .forced = results.forced.range(row * forced, group.rows * forced),
         .forced_log_probs = forced > 0 ? results.forced_log_probs.row_range(row, group.rows) : Matrix()});
  }
}

int TopKHead::column_of(int sentence, WordId word) const {
  if (shortlist_ == nullptr) return word;
  if (const auto found = frequent_columns_.find(word); found != frequent_columns_.end()) return found->second;
  const std::vector<WordId>& own = own_words_[sentence];
  return static_cast<int>(std::ssize(shortlist_->frequent) + (std::ranges::find(own, word) - own.begin()));
}

WordId TopKHead::word_at(int sentence, int column) const {
  if (shortlist_ == nullptr) return models_[0]->parameters().generator.bias->first_word() + column;
  const std::vector<WordId>& frequent = shortlist_->frequent;
  return column < std::ssize(frequent) ? frequent.at(column) : own_words_[sentence].at(column - frequent.size());
}

}  // namespace nmt
