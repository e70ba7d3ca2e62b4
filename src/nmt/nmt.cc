#include "nmt/nmt.h"

#include "nmt/cli/runtime.h"
#include "nmt/storage/checkpoint.h"
#include "nmt/text/sentence_reader.h"
#include "nmt/translate/ensemble.h"
#include "nmt/translate/translation_input.h"

namespace nmt {

struct __attribute__((visibility("hidden"))) TranslationModel::State {
  State(const std::string& path, RuntimeOptions runtime)
      : backend(open_backend(runtime, log)), model(Checkpoint(path).load_model(*backend)), translator({model.get()}) {}

  Log log{stderr, LogLevel::none};
  std::unique_ptr<kernels::Backend> backend;
  std::unique_ptr<Model> model;
  Ensemble translator;
};

TranslationModel::TranslationModel(const std::string& path, const LoadSettings& settings) {
  if (settings.threads < 0 || settings.threads > kMaxThreads) throw Error("threads must be from 0 to {}", kMaxThreads);
  if (settings.gpuid < 0) throw Error("gpuid must be 0 or more");
  state_ = std::make_unique<State>(
      path,
      RuntimeOptions{.precision = kernels::Precision::fp32, .threads = settings.threads, .gpuid = settings.gpuid});
}

TranslationModel::~TranslationModel() = default;
TranslationModel::TranslationModel(TranslationModel&&) noexcept = default;
TranslationModel& TranslationModel::operator=(TranslationModel&&) noexcept = default;

std::vector<Translation> TranslationModel::translate(const std::vector<std::string>& sentences, int beam_size) {
  if (beam_size < 1 || beam_size > kMaxBeamSize) throw Error("beam_size must be from 1 to {}", kMaxBeamSize);
  const Vocabularies& words = state_->model->vocabularies();
  std::vector<std::vector<WordId>> sources(sentences.size());
  Batch all;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    std::string text;
    normalise_line(sentences[i], text);
    for (const std::string& token : words.source_segmenter.split(split_words(text)))
      sources[i].push_back(words.source.id(token));
    if (sources[i].size() > kMaxInputTokens)
      throw Error("sentence {} is past the limit of {} tokens", i + 1, kMaxInputTokens);
    if (!sources[i].empty()) all.push_back({sources[i], {}, static_cast<std::int64_t>(i)});
  }

  std::vector<Translation> translations(sentences.size());
  for (const Batch& batch : search_batches(all, TranslateOptions().batch_size)) {
    const std::vector<std::vector<Hypothesis>> best = state_->translator.translate(batch, {.beam_size = beam_size});
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Hypothesis& hypothesis = best[i].at(0);
      translations[batch[i].line] = {words.target_segmenter.join(words.target.to_tokens(hypothesis.words)),
                                     hypothesis.score};
    }
  }
  return translations;
}

}  // namespace nmt
