#include "nmt/translate/text_translator.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>

#include "nmt/base/errors.h"
#include "nmt/text/word_features.h"
#include "nmt/translate/detokenization.h"
#include "nmt/translate/output_form.h"
#include "nmt/translate/target_line.h"

namespace nmt {
namespace {

// Few sentences have more tokens than this.
constexpr int kUsualLength = 100;

std::vector<Model*> pointers_to(const std::vector<std::unique_ptr<Model>>& models) {
  std::vector<Model*> pointers;
  for (const auto& model : models) pointers.push_back(model.get());
  return pointers;
}

std::vector<TextRequest> requests_for(std::span<const std::string> sources) {
  std::vector<TextRequest> requests;
  for (const std::string& source : sources) requests.push_back({.text = source, .number = std::ssize(requests) + 1});
  return requests;
}

void check_inputs(std::span<const TextRequest> requests, std::span<const std::string> references,
                  const Vocabularies& vocabularies, const TranslationOptions& options) {
  check_reads_documents(vocabularies, options);
  const auto check = [&](std::string_view text, int side, std::int64_t number) {
    try {
      check_input(text, side, vocabularies, options);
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

}  // namespace

// The requests of one call, ready to be searched and scored.
struct TextTranslator::Work {
  std::vector<SourceLine> lines;
  std::vector<Sentence*> sentences;           // These are the ones to search.
  std::vector<Batch> searches;                // Each example's `line` is its index in `sentences`.
  std::vector<TokenizedText> scored_sources;  // [lines] A reference is scored against its whole line.
  std::vector<Batch> scorings;                // Each example's `line` is its index in `lines`.
};

TextTranslator::TextTranslator(const std::vector<Model*>& models, profiler::Profiler* profiler)
    : vocabularies_(models.at(0)->vocabularies()),
      backend_(models[0]->backend()),
      profiler_(profiler),
      preparer_(vocabularies_),
      lanes_(backend_.traits().concurrency) {
  for (std::unique_ptr<Ensemble>& lane : lanes_) lane = std::make_unique<Ensemble>(models, profiler);
}

TextTranslator::TextTranslator(const std::vector<std::unique_ptr<Model>>& models, profiler::Profiler* profiler)
    : TextTranslator(pointers_to(models), profiler) {}

std::vector<TextTranslation> TextTranslator::translate(std::span<const std::string> sources,
                                                       const TranslationOptions& options,
                                                       std::span<const std::string> references,
                                                       const BatchHooks& hooks) {
  return translate(requests_for(sources), options, references, hooks);
}

std::vector<TextTranslation> TextTranslator::translate(std::span<const TextRequest> requests,
                                                       const TranslationOptions& options,
                                                       std::span<const std::string> references,
                                                       const BatchHooks& hooks) {
  Work work = prepare(requests, options, references);
  reserve(work, options);
  search_all(work, options, hooks);
  score_all(work, options.score_only ? hooks : BatchHooks{});

  std::vector<TextTranslation> translations;
  const FindSpans find_spans = [&](std::string_view text) {
    return preparer_.alphabet().add_unspellable(text, options.protection->find(text));
  };
  const OutputForm form(vocabularies_, options);
  for (SourceLine& line : work.lines) {
    const profiler::Scope scope(profiler_, "detokenizing");
    for (Sentence& sentence : line.sentences) {
      const std::string_view best = sentence.hypotheses.empty() ? std::string_view() : sentence.hypotheses[0].text;
      std::ranges::move(sentence.values.losses(best), std::back_inserter(line.translation.warnings));
      for (TextHypothesis& hypothesis : sentence.hypotheses)
        hypothesis.text = form.finish(hypothesis.text, sentence.values);
    }
    translations.push_back(assemble_line(std::move(line), vocabularies_.target_segmenter, find_spans));
  }
  return translations;
}

std::vector<TextTranslation> TextTranslator::translate(const Batch& batch, const TranslationOptions& options) {
  std::vector<Sentence> sentences(batch.size());
  std::vector<Sentence*> pointers;
  Batch numbered = batch;
  for (int i = 0; i < std::ssize(batch); ++i) {
    sentences[i].source.tokens = vocabularies_.source.to_tokens(batch[i].source);
    pointers.push_back(&sentences[i]);
    numbered[i].line = i;
  }
  search(*lanes_[0], numbered, options, pointers);
  std::vector<TextTranslation> translations;
  const OutputForm form(vocabularies_, /*options=*/{});
  for (Sentence& sentence : sentences) {
    for (TextHypothesis& hypothesis : sentence.hypotheses) hypothesis.text = form.scored_translation(hypothesis.text);
    translations.push_back({.source = std::move(sentence.source), .hypotheses = std::move(sentence.hypotheses)});
  }
  return translations;
}

TextTranslator::Work TextTranslator::prepare(std::span<const TextRequest> requests, const TranslationOptions& options,
                                             std::span<const std::string> references) {
  if ((options.score_only || !references.empty()) && references.size() != requests.size())
    throw Error("there are {} sources but {} references", requests.size(), references.size());
  check_inputs(requests, references, vocabularies_, options);
  Work work{.lines = std::vector<SourceLine>(requests.size()),
            .scored_sources = std::vector<TokenizedText>(references.size())};
  Batch searched;
  Batch scored;
  for (int i = 0; i < std::ssize(requests); ++i) {
    const profiler::Scope scope(profiler_, "tokenizing");
    SourceLine& line = work.lines[i];
    if (!options.score_only) line = preparer_.prepare(requests[i], options);
    for (Sentence& sentence : line.sentences) {
      if (sentence.source.ids.empty()) continue;
      searched.push_back(
          {.source = sentence.source.ids, .line = std::ssize(work.sentences), .labels = {sentence.source.labels}});
      work.sentences.push_back(&sentence);
    }
    TextTranslation& translation = line.translation;
    if (!references.empty()) {
      const TokenizedText& whole = work.scored_sources[i] = tokenize_source(requests[i].text, vocabularies_);
      translation.reference = tokenize_target(references[i], vocabularies_);
      if (!whole.ids.empty())
        scored.push_back({whole.ids, translation.reference.ids, i, {}, {whole.labels, translation.reference.labels}});
      if (options.score_only) translation.source = whole;
    }
    if (!options.refuses_past_limits) continue;
    if (translation.was_cut()) throw Error("sentence {} is past the limit of {} tokens", i + 1, kMaxInputTokens);
    if (!translation.warnings.empty()) throw Error("line {}: {}", i + 1, translation.warnings[0]);
  }
  work.searches = sorted_batches(std::move(searched), options.batch_size);
  work.scorings = sorted_batches(std::move(scored), options.batch_size);
  return work;
}

void TextTranslator::reserve(std::span<const TextRequest> requests, const TranslationOptions& options,
                             std::span<const std::string> references) {
  reserve(prepare(requests, options, references), options);
}

void TextTranslator::reserve_one_word(const TranslationOptions& options) {
  const auto word = [&](int side) {
    return with_labels(".", std::vector<std::string>(vocabularies_.feature_count(side)));
  };
  reserve(std::vector<TextRequest>{{word(0)}}, options, std::vector(options.score_only ? 1 : 0, word(1)));
}

void TextTranslator::reserve(const Capacity& capacity, const SearchOptions& options) {
  lanes_[0]->reserve(capacity, largest_row(options, {}), options.uses_shortlist);
}

void TextTranslator::reserve_lanes(const TranslationOptions& options) {
  Capacity needed;
  needed.include_search(backend_, std::vector<int>(options.batch_size, kUsualLength), options.search.width());
  for (const std::unique_ptr<Ensemble>& lane : lanes_)
    lane->reserve(needed, largest_row(options.search, {}), options.search.uses_shortlist);
}

void TextTranslator::reserve_for_any_text(const TranslationOptions& options) {
  const int longest_batch = std::max(options.batch_size * kUsualLength / kMaxInputTokens, 1);
  Capacity needed;
  needed.include_search(backend_, std::vector<int>(options.batch_size, kUsualLength), options.search.width());
  needed.include_search(backend_, std::vector<int>(longest_batch + 1, kMaxInputTokens), options.search.width());
  const Constraints with_terms{.terms = {{kUnknown}}};
  for (const std::unique_ptr<Ensemble>& lane : std::span(lanes_).first(options.in_turn ? 1 : lanes_.size()))
    lane->reserve(needed, largest_row(options.search, {&with_terms, 1}), options.search.uses_shortlist);
}

// On a GPU, growing means new memory and new graphs. So there each batch is planned as if its sentences had the usual
// greatest length, and later calls seldom need more.
void TextTranslator::reserve(const Work& work, const TranslationOptions& options) {
  if (work.searches.empty() && work.scorings.empty()) return;
  const SearchOptions& search = options.search;
  Capacity needed;
  RowSize row;
  for (const Batch& batch : work.searches) {
    row.include(largest_row(search, constraints_of(batch, work.sentences)));
    needed.include_search(backend_, source_lengths(batch), search.width());
    if (!backend_.traits().records_sequences) continue;
    needed.include_search(backend_, std::vector<int>(batch.size(), kUsualLength), search.width());
  }
  for (std::size_t lane = 1; lane < lanes_for(work.searches, options); ++lane)
    lanes_[lane]->reserve(needed, row, search.uses_shortlist);
  for (const Batch& batch : work.scorings) needed.include(backend_, batch);
  lanes_[0]->reserve(needed, row, search.uses_shortlist);
}

void TextTranslator::search_all(const Work& work, const TranslationOptions& options, const BatchHooks& hooks) {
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
    search(*lanes_[lane], batches[batch], options, work.sentences);
    seconds[batch] = watch.seconds();
  };
  const bool concurrent = lanes_for(batches, options) > 1;
  if (concurrent) backend_.run_concurrently(static_cast<int>(batches.size()), search_batch);
  for (int index = 0; index < std::ssize(batches); ++index) {
    if (hooks.before) hooks.before(batches[index]);
    if (!concurrent) search_batch(index, 0);
    if (interruption) std::rethrow_exception(interruption);
    // The second search needs wider rows than were planned. Growing changes what the lanes share, so no lane may run.
    const profiler::Stopwatch watch;
    replace_empty(batches[index], options, work.sentences);
    if (hooks.after) hooks.after(batches[index], seconds[index] + watch.seconds());
  }
}

void TextTranslator::score_all(Work& work, const BatchHooks& hooks) {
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
std::size_t TextTranslator::lanes_for(const std::vector<Batch>& batches, const TranslationOptions& options) const {
  const bool ends_small = batches.size() > 1 && 2 * batches.back().size() < batches[batches.size() - 2].size();
  const std::size_t counted = batches.size() - (ends_small ? 1 : 0);
  return options.in_turn || 2 * counted <= lanes_.size() ? 1 : std::min(batches.size(), lanes_.size());
}

// Subwords can spell nothing but spaces. Only a sentence that has no other hypothesis is searched again under the rule
// against that, since the rule would move the beams of the others too.
void TextTranslator::replace_empty(const Batch& batch, const TranslationOptions& options,
                                   const std::vector<Sentence*>& sentences) {
  Batch empty;
  for (const Example& example : batch) {
    std::vector<TextHypothesis>& hypotheses = sentences[example.line]->hypotheses;
    const auto erased = std::erase_if(hypotheses, [](const TextHypothesis& one) { return one.text.empty(); });
    if (erased > 0 && hypotheses.empty()) empty.push_back(example);
  }
  if (empty.empty()) return;

  TranslationOptions stricter{.search = options.search, .aligns = options.aligns, .protection = options.protection};
  for (WordId id = kSpecialCount; id < vocabularies_.target.size(); ++id) {
    if (vocabularies_.target_segmenter.join({vocabularies_.target.words()[id]}).empty())
      stricter.search.blank_words.push_back(id);
  }
  // A replacement may copy a source piece that is blank too.
  if (options.replace_unk) stricter.search.max_num_unks = 0;
  search(*lanes_[0], empty, stricter, sentences);
  for (const Example& example : empty) {
    for (TextHypothesis& hypothesis : sentences[example.line]->hypotheses) hypothesis.was_empty = true;
  }
}

void TextTranslator::search(Ensemble& ensemble, const Batch& batch, const TranslationOptions& options,
                            const std::vector<Sentence*>& sentences) {
  SearchOptions settings = options.search;
  settings.keeps_attention = settings.keeps_attention || options.replace_unk || options.aligns || options.protection;
  std::vector<std::vector<Hypothesis>> found = ensemble.translate(batch, settings, constraints_of(batch, sentences));

  const profiler::Scope scope(profiler_, "detokenizing");
  for (std::size_t i = 0; i < batch.size(); ++i) {
    Sentence& sentence = *sentences[batch[i].line];
    for (Hypothesis& hypothesis : found[i])
      sentence.hypotheses.push_back(detokenize(std::move(hypothesis), sentence, vocabularies_, options));
  }
}

}  // namespace nmt
