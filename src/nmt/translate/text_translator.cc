#include "nmt/translate/text_translator.h"

#include <algorithm>
#include "nmt/base/errors.h"
#include "nmt/text/normalisation.h"

namespace nmt {
namespace {

// Few sentences have more tokens than this.
constexpr int kUsualLength = 100;

std::vector<Model*> pointers_to(const std::vector<std::unique_ptr<Model>>& models) {
  std::vector<Model*> pointers;
  for (const auto& model : models) pointers.push_back(model.get());
  return pointers;
}

Batch for_scoring(Batch batch, const std::vector<TextTranslation>& translations) {
  for (Example& example : batch) example.source = translations[example.line].source.scored_ids;
  return batch;
}

// Returns batches of similar lengths, the longest first.
std::vector<Batch> search_batches(Batch sentences, int batch_size) {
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

int most_attended(const std::vector<float>& weights) {
  return static_cast<int>(std::ranges::max_element(weights) - weights.begin());
}

// An alignment links words, so the attention between their pieces is summed.
std::vector<std::pair<int, int>> align_words(const TextHypothesis& hypothesis, const TokenizedText& source,
                                             const Vocabularies& vocabularies) {
  const std::vector<int> source_words = vocabularies.source_segmenter.word_numbers(source.tokens);
  const std::vector<int> target_words = vocabularies.target_segmenter.word_numbers(hypothesis.tokens);
  std::vector<std::pair<int, int>> pairs;
  for (std::size_t i = 0; i < target_words.size();) {
    std::vector<float> totals(source_words.back() + 1);
    std::vector<std::string> pieces;
    for (const int word = target_words[i]; i < target_words.size() && target_words[i] == word; ++i) {
      for (std::size_t j = 0; j < source_words.size(); ++j) totals[source_words[j]] += hypothesis.attention[i][j];
      pieces.push_back(hypothesis.tokens[i]);
    }
    // A replacement from the phrase table may be several words.
    const std::string text = vocabularies.target_segmenter.join(pieces);
    for (std::size_t n = split_words(text).size(); n > 0; --n) pairs.emplace_back(most_attended(totals), pairs.size());
  }
  return pairs;
}

}  // namespace

TextTranslator::TextTranslator(const std::vector<Model*>& models, profiler::Profiler* profiler)
    : vocabularies_(models.at(0)->vocabularies()),
      backend_(models[0]->backend()),
      profiler_(profiler),
      lanes_(backend_.traits().concurrency) {
  for (std::unique_ptr<Ensemble>& lane : lanes_) lane = std::make_unique<Ensemble>(models, profiler);
}

TextTranslator::TextTranslator(const std::vector<std::unique_ptr<Model>>& models, profiler::Profiler* profiler)
    : TextTranslator(pointers_to(models), profiler) {}

std::vector<TextTranslation> TextTranslator::translate(std::span<const std::string> sources,
                                                       const TranslationOptions& options,
                                                       std::span<const std::string> references,
                                                       const BatchHooks& hooks) {
  std::vector<TextTranslation> translations = tokenize(sources, options, references);
  const std::vector<Batch> batches = plan(translations, options, !references.empty());
  std::vector<double> seconds(batches.size());
  const auto search_batch = [&](int batch, int lane) {
    const profiler::Stopwatch watch;
    search(*lanes_[lane], batches[batch], options, translations);
    if (vocabularies_.rules >= TextRules::v2) replace_empty(*lanes_[lane], batches[batch], options, translations);
    seconds[batch] = watch.seconds();
  };
  const bool concurrent = lanes_for(batches, options) > 1;
  if (concurrent) backend_.run_concurrently(static_cast<int>(batches.size()), search_batch);
  for (int index = 0; index < std::ssize(batches); ++index) {
    const Batch& batch = batches[index];
    if (hooks.before) hooks.before(batch);
    if (!concurrent) search_batch(index, 0);
    if (hooks.after) hooks.after(batch, seconds[index]);
    if (references.empty()) continue;
    const std::vector<double> scores = lanes_[0]->score(for_scoring(batch, translations));
    for (std::size_t i = 0; i < batch.size(); ++i) translations[batch[i].line].reference_score = scores[i];
  }
  return translations;
}

void TextTranslator::reserve(std::span<const std::string> sources, const TranslationOptions& options,
                             std::span<const std::string> references) {
  plan(tokenize(sources, options, references), options, !references.empty());
}

void TextTranslator::reserve_lanes(const TranslationOptions& options) {
  Capacity needed;
  needed.include_search(backend_, std::vector<int>(options.batch_size, kUsualLength), options.search.beam_size);
  for (const std::unique_ptr<Ensemble>& lane : lanes_) lane->reserve(needed, options.search);
}

std::vector<TextTranslation> TextTranslator::tokenize(std::span<const std::string> sources,
                                                      const TranslationOptions& options,
                                                      std::span<const std::string> references) const {
  if (!references.empty() && references.size() != sources.size()) {
    throw Error("there are {} sources but {} references", sources.size(), references.size());
  }
  std::vector<TextTranslation> translations(sources.size());
  for (int i = 0; i < std::ssize(sources); ++i) {
    const profiler::Scope scope(profiler_, "tokenizing");
    auto& [source, reference, hypotheses, reference_score] = translations[i];
    source = tokenize_source(sources[i], vocabularies_);
    if (!references.empty()) reference = tokenize_target(references[i], vocabularies_);
    if (!options.cuts_long_inputs && std::max(source.uncut_length, reference.uncut_length) > kMaxInputTokens) {
      throw Error("sentence {} is past the limit of {} tokens", i + 1, kMaxInputTokens);
    }
  }
  return translations;
}

std::vector<TextTranslation> TextTranslator::translate(const Batch& batch, const TranslationOptions& options) {
  std::vector<TextTranslation> translations(batch.size());
  Batch numbered = batch;
  for (int i = 0; i < std::ssize(batch); ++i) {
    translations[i].source.tokens = vocabularies_.source.to_tokens(batch[i].source);
    numbered[i].line = i;
  }
  search(*lanes_[0], numbered, options, translations);
  return translations;
}

// On a GPU, growing means new memory and new graphs. So there each batch is planned as if its sentences had the usual
// greatest length, and later calls seldom need more.
std::vector<Batch> TextTranslator::plan(const std::vector<TextTranslation>& translations,
                                        const TranslationOptions& options, bool scores_references) {
  Batch examples;
  for (int i = 0; i < std::ssize(translations); ++i) {
    const TextTranslation& translation = translations[i];
    if (!translation.source.ids.empty()) examples.push_back({translation.source.ids, translation.reference.ids, i});
  }
  std::vector<Batch> batches = search_batches(examples, options.batch_size);
  const int beam_size = options.search.beam_size;
  Capacity needed;
  for (const Batch& batch : batches) {
    needed.include_search(backend_, source_lengths(batch), beam_size);
    if (!backend_.traits().records_sequences) continue;
    needed.include_search(backend_, std::vector<int>(batch.size(), kUsualLength), beam_size);
  }
  if (batches.empty()) return batches;
  for (std::size_t lane = 1; lane < lanes_for(batches, options); ++lane) lanes_[lane]->reserve(needed, options.search);
  for (const Batch& batch : batches) {
    if (scores_references) needed.include(backend_, for_scoring(batch, translations));
  }
  lanes_[0]->reserve(needed, options.search);
  return batches;
}

// A core that has a batch to itself meets no barrier. If half of the cores would have none, they divide each kernel.
std::size_t TextTranslator::lanes_for(const std::vector<Batch>& batches, const TranslationOptions& options) const {
  return options.in_turn || 2 * batches.size() <= lanes_.size() ? 1 : std::min(batches.size(), lanes_.size());
}

// Subwords can spell nothing but spaces. Only a sentence that has no other hypothesis is searched again under the rule
// against that, since the rule would move the beams of the others too.
void TextTranslator::replace_empty(Ensemble& ensemble, const Batch& batch, const TranslationOptions& options,
                                   std::vector<TextTranslation>& translations) {
  Batch empty;
  for (const Example& example : batch) {
    std::vector<TextHypothesis>& hypotheses = translations[example.line].hypotheses;
    const auto erased = std::erase_if(hypotheses, [](const TextHypothesis& one) { return one.text.empty(); });
    if (erased > 0 && hypotheses.empty()) empty.push_back(example);
  }
  if (empty.empty()) return;

  TranslationOptions stricter{.search = options.search, .aligns = options.aligns};
  for (WordId id = kSpecialCount; id < vocabularies_.target.size(); ++id) {
    if (vocabularies_.target_segmenter.join({vocabularies_.target.words()[id]}).empty())
      stricter.search.blank_words.push_back(id);
  }
  // A replacement may copy a source piece that is blank too.
  if (options.replace_unk) stricter.search.max_num_unks = 0;
  search(ensemble, empty, stricter, translations);
  for (const Example& example : empty) {
    for (TextHypothesis& hypothesis : translations[example.line].hypotheses) hypothesis.was_empty = true;
  }
}

void TextTranslator::search(Ensemble& ensemble, const Batch& batch, const TranslationOptions& options,
                            std::vector<TextTranslation>& translations) {
  SearchOptions settings = options.search;
  settings.keeps_attention = settings.keeps_attention || options.replace_unk || options.aligns;
  std::vector<std::vector<Hypothesis>> found = ensemble.translate(batch, settings);

  const profiler::Scope scope(profiler_, "detokenizing");
  for (std::size_t i = 0; i < batch.size(); ++i) {
    TextTranslation& translation = translations[batch[i].line];
    for (Hypothesis& hypothesis : found[i]) {
      translation.hypotheses.push_back(detokenize(std::move(hypothesis), translation.source, options));
    }
  }
}

TextHypothesis TextTranslator::detokenize(Hypothesis hypothesis, const TokenizedText& source,
                                          const TranslationOptions& options) const {
  TextHypothesis result{.score = hypothesis.score,
                        .tokens = vocabularies_.target.to_tokens(hypothesis.words),
                        .attention = std::move(hypothesis.attention),
                        .truncated = std::ssize(hypothesis.words) == options.search.max_sent_length};
  for (std::size_t i = 0; options.replace_unk && i < result.tokens.size(); ++i) {
    if (hypothesis.words[i] != kUnknown) continue;
    const std::string& attended = source.tokens[most_attended(result.attention[i])];
    const auto phrase = options.phrases.find(attended);
    result.tokens[i] = phrase != options.phrases.end() ? phrase->second : attended;
  }
  result.text = vocabularies_.target_segmenter.join(result.tokens);
  if (options.aligns) result.alignment = align_words(result, source, vocabularies_);
  return result;
}

}  // namespace nmt
