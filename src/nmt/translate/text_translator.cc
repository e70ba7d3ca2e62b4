#include "nmt/translate/text_translator.h"

#include <algorithm>
#include "nmt/base/errors.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {
namespace {

// Few sentences have more tokens than this.
constexpr int kUsualLength = 100;

std::vector<Model*> pointers_to(const std::vector<std::unique_ptr<Model>>& models) {
  std::vector<Model*> pointers;
  for (const auto& model : models) pointers.push_back(model.get());
  return pointers;
}

TokenizedText tokenize(const std::string& line, const Segmenter& segmenter, const Vocabulary& vocabulary) {
  std::string normalised;
  normalise_line(line, normalised);
  const std::vector<std::string_view> words = split_words(normalised);
  TokenizedText result{join_words(words), segmenter.split(words)};
  result.uncut_length = result.tokens.size();
  result.tokens.resize(std::min<std::size_t>(result.uncut_length, kMaxInputTokens));
  for (const std::string& token : result.tokens) result.ids.push_back(vocabulary.id(token));
  return result;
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

TextTranslator::TextTranslator(std::vector<Model*> models, profiler::Profiler* profiler)
    : vocabularies_(models.at(0)->vocabularies()),
      backend_(models[0]->backend()),
      profiler_(profiler),
      ensemble_(std::move(models), profiler) {}

TextTranslator::TextTranslator(const std::vector<std::unique_ptr<Model>>& models, profiler::Profiler* profiler)
    : TextTranslator(pointers_to(models), profiler) {}

std::vector<TextTranslation> TextTranslator::translate(std::span<const std::string> sources,
                                                       const TranslationOptions& options,
                                                       std::span<const std::string> references,
                                                       const std::function<void()>& before_batch) {
  const bool scores = !references.empty();
  if (scores && references.size() != sources.size()) {
    throw Error("there are {} sources but {} references", sources.size(), references.size());
  }
  std::vector<TextTranslation> translations(sources.size());
  Batch examples;
  for (int i = 0; i < std::ssize(sources); ++i) {
    const profiler::Scope scope(profiler_, "tokenizing");
    auto& [source, reference, hypotheses, reference_score] = translations[i];
    source = tokenize(sources[i], vocabularies_.source_segmenter, vocabularies_.source);
    if (scores) reference = tokenize(references[i], vocabularies_.target_segmenter, vocabularies_.target);
    if (!options.cuts_long_inputs && std::max(source.uncut_length, reference.uncut_length) > kMaxInputTokens) {
      throw Error("sentence {} is past the limit of {} tokens", i + 1, kMaxInputTokens);
    }
    if (!source.ids.empty()) examples.push_back({source.ids, reference.ids, i});
  }

  const std::vector<Batch> batches = search_batches(examples, options.batch_size);
  reserve(batches, options.search.beam_size, scores);
  for (const Batch& batch : batches) {
    if (before_batch) before_batch();
    search(batch, options, translations);
    if (!scores) continue;
    const std::vector<double> reference_scores = ensemble_.score(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) translations[batch[i].line].reference_score = reference_scores[i];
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
  search(numbered, options, translations);
  return translations;
}

// On a GPU, growing means new memory and new graphs. So there each batch is planned as if its sentences had the usual
// greatest length, and later calls seldom need more.
void TextTranslator::reserve(const std::vector<Batch>& batches, int beam_size, bool scores_references) {
  if (batches.empty()) return;
  Capacity needed;
  for (const Batch& batch : batches) {
    needed.include_search(backend_, source_lengths(batch), beam_size);
    if (scores_references) needed.include(backend_, batch);
    if (!backend_.traits().records_sequences) continue;
    needed.include_search(backend_, std::vector<int>(batch.size(), kUsualLength), beam_size);
  }
  reserve(needed, beam_size);
}

void TextTranslator::search(const Batch& batch, const TranslationOptions& options,
                            std::vector<TextTranslation>& translations) {
  SearchOptions settings = options.search;
  settings.keeps_attention = settings.keeps_attention || options.replace_unk || options.aligns;
  std::vector<std::vector<Hypothesis>> found = ensemble_.translate(batch, settings);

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
                        .attention = std::move(hypothesis.attention)};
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
