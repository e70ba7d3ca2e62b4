#include "nmt/translate/text_translator.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>
#include <numeric>
#include <ranges>
#include <set>
#include <thread>

#include "nmt/base/errors.h"
#include "nmt/data/tagged_example.h"
#include "nmt/metrics/consensus.h"
#include "nmt/text/word_features.h"
#include "nmt/translate/detokenization.h"
#include "nmt/translate/loops.h"
#include "nmt/translate/output_form.h"
#include "nmt/translate/slots.h"
#include "nmt/translate/target_line.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// Few sentences have more tokens than this.
constexpr int kUsualLength = 100;

void check_inputs(std::span<const TextRequest> requests, std::span<const std::string> references,
                  const Vocabularies& vocabularies, const PreparedCall& call) {
  const auto check = [&](std::string_view text, int side, std::int64_t number) {
    try {
      check_input(text, side, vocabularies, call);
    } catch (const Error& error) {
      throw Error("{} {}: {}", side == 0 ? "sentence" : "reference", number, error.what());
    }
  };
  for (const TextRequest& request : requests) check(request.text, 0, request.number);
  for (std::size_t i = 0; i < references.size(); ++i) check(references[i], 1, requests[i].number);
}

// Each example's `line` is its index in `sentences`.
std::vector<Constraints> constraints_of(const Batch& batch, const std::vector<Sentence*>& sentences) {
  std::vector<Constraints> constraints;
  for (const Example& example : batch) constraints.push_back(sentences[example.line]->constraints);
  return constraints;
}

// Returns batches of similar lengths, the longest first.
std::vector<Batch> sorted_batches(Batch sentences, int batch_size) {
  std::ranges::stable_sort(sentences, std::greater{}, [](const Example& example) { return example.source.size(); });
  std::vector<Batch> batches;
  for (auto first = sentences.begin(); first != sentences.end(); first += std::ssize(batches.back())) {
    // Every sentence has room for attention over the longest, so very long ones go in small batches.
    const auto most = std::clamp<std::ptrdiff_t>(std::ptrdiff_t{batch_size} * kUsualLength / std::ssize(first->source),
                                                 1, batch_size);
    batches.emplace_back(first, first + std::min(most, sentences.end() - first));
  }
  return batches;
}

std::vector<Batch> batches_of(const std::vector<Sentence*>& sentences, const PreparedCall& call) {
  Batch all;
  for (const Sentence* sentence : sentences) {
    const TokenizedText& source = sentence->source;
    all.push_back(with_tags({.source = source.ids, .line = std::ssize(all), .labels = {source.labels}}, call.tags));
  }
  return sorted_batches(std::move(all), call.options.batch_size);
}

// The user knows of no tags, so the source's own tokens share out their attention.
void hide_tags(std::size_t tags, Hypothesis& hypothesis) {
  for (std::vector<float>& row : hypothesis.attention) {
    row.resize(row.size() - tags);
    const float total = std::reduce(row.begin(), row.end(), std::numeric_limits<float>::min());
    for (float& weight : row) weight /= total;
  }
}

// Returns the `count` different samples that have the least risk, best first.
std::vector<Hypothesis> least_risky(std::vector<Hypothesis> samples, int count, const Vocabularies& vocabularies) {
  std::vector<std::string> texts;
  for (const Hypothesis& sample : samples)
    texts.push_back(vocabularies.target_segmenter.join(vocabularies.target.to_tokens(sample.words)));
  const std::vector<double> scores = expected_scores(texts);
  std::vector<std::size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return scores[i]; });
  std::vector<Hypothesis> best;
  std::set<std::string_view> taken;
  for (const std::size_t i : order) {
    if (std::ssize(best) < count && taken.insert(texts[i]).second) best.push_back(std::move(samples[i]));
  }
  return best;
}

// In such a script, the frequent pieces do not begin with the mark of a space.
bool has_unspaced_target(const Vocabularies& vocabularies) {
  constexpr int kFrequent = 500;
  const std::optional<Subwords>& subwords = vocabularies.target_segmenter.subwords;
  if (!subwords) return false;
  int unspaced = 0;
  int others = 0;
  for (const std::string& piece : vocabularies.target.words() | std::views::take(kFrequent)) {
    if (!subwords->is_byte(piece)) ++(is_han_or_kana(first_character(piece)) ? unspaced : others);
  }
  return unspaced > others;
}

}  // namespace

// The requests of one call, ready to be searched and scored.
struct TextTranslator::PreparedRequests {
  std::vector<SourceLine> lines;
  std::vector<Sentence*> sentences;           // These are the ones to search.
  std::vector<Batch> searches;                // Each example's `line` is its index in `sentences`.
  std::vector<TokenizedText> scored_sources;  // [lines] A reference is scored against its whole line.
  std::vector<Batch> scorings;                // Each example's `line` is its index in `lines`.
};

TextTranslator::TextTranslator(const std::vector<Model*>& models, profiler::Profiler* profiler,
                               bool one_batch_at_a_time)
    : vocabularies_(models.at(0)->vocabularies()),
      backend_(models[0]->backend()),
      profiler_(profiler),
      preparer_(vocabularies_),
      target_is_unspaced_(has_unspaced_target(vocabularies_)),
      lanes_(one_batch_at_a_time ? 1 : backend_.traits().concurrency) {
  for (std::unique_ptr<Ensemble>& lane : lanes_) lane = std::make_unique<Ensemble>(models, profiler);
}

std::vector<TextTranslation> TextTranslator::translate(std::span<const TextRequest> requests, const PreparedCall& call,
                                                       std::span<const std::string> references,
                                                       const BatchHooks& hooks) {
  PreparedRequests work = prepare(requests, call, references);
  reserve(work, call.options.search);
  search_all(work, call, hooks);
  for (const bool is_last_try : {false, true, true}) search_for_lacking_slots(work, call, hooks, is_last_try);
  score_all(work, call.options.score_only ? hooks : BatchHooks{});

  std::vector<TextTranslation> translations;
  const OutputForm form(vocabularies_, call);
  const Finishing finishing{vocabularies_, form, call.protection != nullptr,
                            [&](std::string_view text) { return preparer_.spans_of(text, call); }};
  for (SourceLine& line : work.lines) {
    const profiler::Scope scope(profiler_, "detokenizing");
    translations.push_back(assemble_line(std::move(line), finishing, call.options, target_is_unspaced_));
  }
  return translations;
}

std::vector<TextTranslation> TextTranslator::translate(const Batch& batch, const SearchOptions& options) {
  const PreparedCall call{{.search = options}};
  std::vector<Sentence> sentences(batch.size());
  std::vector<Sentence*> pointers;
  Batch numbered = batch;
  for (int i = 0; i < std::ssize(batch); ++i) {
    pointers.push_back(&sentences[i]);
    numbered[i].line = i;
  }
  search(*lanes_[0], numbered, call, pointers);
  std::vector<TextTranslation> translations;
  const OutputForm form(vocabularies_, call);
  for (Sentence& sentence : sentences) {
    for (TextHypothesis& hypothesis : sentence.hypotheses) hypothesis.text = form.scored_translation(hypothesis.text);
    translations.push_back({.hypotheses = std::move(sentence.hypotheses)});
  }
  return translations;
}

TextTranslator::PreparedRequests TextTranslator::prepare(std::span<const TextRequest> requests,
                                                         const PreparedCall& call,
                                                         std::span<const std::string> references) {
  const CallOptions& options = call.options;
  if ((options.score_only || !references.empty()) && references.size() != requests.size())
    throw Error("there are {} sources but {} references", requests.size(), references.size());
  check_inputs(requests, references, vocabularies_, call);
  PreparedRequests work{.lines = std::vector<SourceLine>(requests.size()),
                        .scored_sources = std::vector<TokenizedText>(references.size())};
  Batch scored;
  for (int i = 0; i < std::ssize(requests); ++i) {
    const profiler::Scope scope(profiler_, "tokenizing");
    SourceLine& line = work.lines[i];
    if (!options.score_only) line = preparer_.prepare(requests[i], call);
    for (Sentence& sentence : line.sentences) {
      if (!sentence.source.ids.empty()) work.sentences.push_back(&sentence);
    }
    TextTranslation& translation = line.translation;
    if (!references.empty()) {
      const TokenizedText& whole = work.scored_sources[i] = tokenize_source(requests[i].text, vocabularies_);
      translation.reference = tokenize_target(references[i], vocabularies_);
      const Example pair{whole.ids, translation.reference.ids, i, {}, {whole.labels, translation.reference.labels}};
      if (!whole.ids.empty()) scored.push_back(with_tags(pair, call.tags));
      if (options.score_only) translation.source = whole;
    }
  }
  work.searches = batches_of(work.sentences, call);
  work.scorings = sorted_batches(std::move(scored), options.batch_size);
  return work;
}

void TextTranslator::reserve(std::span<const TextRequest> requests, const PreparedCall& call,
                             std::span<const std::string> references) {
  reserve(prepare(requests, call, references), call.options.search);
}

void TextTranslator::reserve_one_word(const PreparedCall& call) {
  const auto word = [&](int side) {
    return with_labels(".", std::vector<std::string>(vocabularies_.feature_count(side)));
  };
  reserve(std::vector<TextRequest>{{word(0)}}, call, std::vector(call.options.score_only ? 1 : 0, word(1)));
}

void TextTranslator::reserve(const Capacity& capacity, const SearchOptions& options) {
  lanes_[0]->reserve(capacity, largest_row(options, {}));
}

void TextTranslator::reserve_lanes(const CallOptions& options) {
  Capacity needed;
  needed.include_search(backend_, std::vector<int>(options.batch_size, kUsualLength), options.search.width());
  for (const std::unique_ptr<Ensemble>& lane : lanes_) lane->reserve(needed, largest_row(options.search, {}));
}

void TextTranslator::reserve_for_any_text(const CallOptions& options) {
  const int longest_batch = std::max(options.batch_size * kUsualLength / kMaxInputTokens, 1);
  Capacity needed;
  needed.include_search(backend_, std::vector<int>(options.batch_size, kUsualLength), options.search.width());
  needed.include_search(backend_, std::vector<int>(longest_batch + 1, kMaxInputTokens), options.search.width());
  const Constraints with_terms{.terms = {{kUnknown}}};
  for (const std::unique_ptr<Ensemble>& lane : lanes_)
    lane->reserve(needed, largest_row(options.search, {&with_terms, 1}));
}

// On a GPU, growing means new memory and new graphs. So there each batch is planned as if its sentences had the usual
// greatest length, and later calls seldom need more.
void TextTranslator::reserve(const PreparedRequests& work, const SearchOptions& search) {
  if (work.searches.empty() && work.scorings.empty()) return;
  Capacity needed;
  RowSize row;
  for (const Batch& batch : work.searches) {
    row.include(largest_row(search, constraints_of(batch, work.sentences)));
    needed.include_search(backend_, source_lengths(batch), search.width());
    if (!backend_.traits().records_sequences) continue;
    needed.include_search(backend_, std::vector<int>(batch.size(), kUsualLength), search.width());
  }
  for (std::size_t lane = 1; lane < lanes_for(work.searches); ++lane) lanes_[lane]->reserve(needed, row);
  for (const Batch& batch : work.scorings) needed.include(backend_, batch);
  lanes_[0]->reserve(needed, row);
}

void TextTranslator::search_all(const PreparedRequests& work, const PreparedCall& call, const BatchHooks& hooks) {
  const std::vector<Batch>& batches = work.searches;
  std::vector<double> seconds(batches.size());
  const std::thread::id caller = std::this_thread::get_id();
  std::exception_ptr interruption;
  std::atomic<bool> is_interrupted = false;
  const auto search_batch = [&](int batch, int lane) {
    if (is_interrupted) return;
    try {
      if (hooks.poll && batch > 0 && std::this_thread::get_id() == caller) hooks.poll();
    } catch (...) {
      interruption = std::current_exception();
      is_interrupted = true;
      return;
    }
    const profiler::Stopwatch watch;
    search(*lanes_[lane], batches[batch], call, work.sentences);
    seconds[batch] = watch.seconds();
  };
  const bool concurrent = lanes_for(batches) > 1;
  if (concurrent) backend_.run_concurrently(static_cast<int>(batches.size()), search_batch);
  for (int index = 0; index < std::ssize(batches); ++index) {
    if (hooks.before) hooks.before(batches[index]);
    if (!concurrent) search_batch(index, 0);
    if (interruption) std::rethrow_exception(interruption);
    // The second search needs wider rows than were planned. Growing changes what the lanes share, so no lane may run.
    const profiler::Stopwatch watch;
    replace_empty(batches[index], call, work.sentences);
    if (hooks.after) hooks.after(batches[index], seconds[index] + watch.seconds());
  }
}

void TextTranslator::search_for_lacking_slots(PreparedRequests& work, const PreparedCall& call, const BatchHooks& hooks,
                                              bool is_last_try) {
  std::erase_if(work.sentences, [&](Sentence* sentence) {
    if (settle_slots(*sentence, vocabularies_.target_segmenter, is_last_try)) return true;
    const profiler::Scope scope(profiler_, "tokenizing");
    preparer_.encoder().encode(*sentence, call);
    return sentence->source.ids.empty();
  });
  work.searches = batches_of(work.sentences, call);
  if (work.searches.empty()) return;
  reserve(work, call.options.search);
  search_all(work, call, hooks);
}

void TextTranslator::score_all(PreparedRequests& work, const BatchHooks& hooks) {
  for (const Batch& batch : work.scorings) {
    if (hooks.poll && &batch != work.scorings.data()) hooks.poll();
    if (hooks.before) hooks.before(batch);
    const profiler::Stopwatch watch;
    const std::vector<double> scores = lanes_[0]->score(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) work.lines[batch[i].line].translation.reference_score = scores[i];
    if (hooks.after) hooks.after(batch, watch.seconds());
  }
}

// A core that has a batch to itself meets no barrier. If half of the cores would have none, they divide each kernel. A
// last batch of a few sentences would leave its core idle just the same, so only those that are half full count.
std::size_t TextTranslator::lanes_for(const std::vector<Batch>& batches) const {
  const bool ends_small = batches.size() > 1 && 2 * batches.back().size() < batches[batches.size() - 2].size();
  const std::size_t counted = batches.size() - (ends_small ? 1 : 0);
  return 2 * counted <= lanes_.size() ? 1 : std::min(batches.size(), lanes_.size());
}

// Subwords can spell nothing but spaces. Only a sentence that has no other hypothesis is searched again under the rule
// against that, since the rule would move the beams of the others too.
void TextTranslator::replace_empty(const Batch& batch, const PreparedCall& call,
                                   const std::vector<Sentence*>& sentences) {
  Batch empty;
  for (const Example& example : batch) {
    std::vector<TextHypothesis>& hypotheses = sentences[example.line]->hypotheses;
    const auto erased = std::erase_if(hypotheses, [](const TextHypothesis& one) { return one.text.empty(); });
    if (erased > 0 && hypotheses.empty()) empty.push_back(example);
  }
  if (empty.empty()) return;

  PreparedCall stricter = call;
  SearchOptions& rules = stricter.options.search;
  for (WordId id = kSpecialCount; id < vocabularies_.target.size(); ++id) {
    if (vocabularies_.target_segmenter.join({vocabularies_.target.words()[id]}).empty())
      rules.blank_words.push_back(id);
  }
  // A replacement may copy a source piece that is blank too.
  if (call.options.replace_unk) rules.max_num_unks = 0;
  stricter.options.replace_unk = false;
  search(*lanes_[0], empty, stricter, sentences);
  for (const Example& example : empty) {
    for (TextHypothesis& hypothesis : sentences[example.line]->hypotheses) hypothesis.was_empty = true;
  }
}

void TextTranslator::search(Ensemble& ensemble, const Batch& batch, const PreparedCall& call,
                            const std::vector<Sentence*>& sentences) {
  const CallOptions& options = call.options;
  SearchOptions settings = options.search;
  const auto is_placed_by_attention = [&](const Example& example) {
    return sentences[example.line]->needs_attention();
  };
  settings.keeps_attention = settings.keeps_attention || options.replace_unk || options.output_attention ||
                             options.output_alignment ||
                             (call.has_attention && std::ranges::any_of(batch, is_placed_by_attention));
  std::vector<std::vector<Hypothesis>> found = ensemble.translate(batch, settings, constraints_of(batch, sentences));
  if (settings.mbr > 0) {
    const profiler::Scope scope(profiler_, "mbr");
    for (std::vector<Hypothesis>& samples : found)
      samples = least_risky(std::move(samples), settings.n_best, vocabularies_);
  }

  const profiler::Scope scope(profiler_, "detokenizing");
  for (std::size_t i = 0; i < batch.size(); ++i) {
    Sentence& sentence = *sentences[batch[i].line];
    for (Hypothesis& hypothesis : found[i]) {
      if (!call.tags.empty()) hide_tags(call.tags.size(), hypothesis);
      std::string loop = call.removes_loops ? remove_loops(hypothesis, sentence, vocabularies_) : "";
      if (sentence.hypotheses.empty()) sentence.loop = std::move(loop);
      sentence.hypotheses.push_back(detokenize(std::move(hypothesis), sentence, vocabularies_, call));
    }
  }
}

}  // namespace nmt
