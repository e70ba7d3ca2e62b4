#include "nmt/programs/translate/translation_log.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "nmt/io/output_stream.h"

namespace nmt {

void TranslationLog::add(const InputWindow& window, const std::vector<TextTranslation>& translations) {
  const bool logs = options_.log_sentences && !options_.call.score_only && !options_.call.html;
  for (int i = 0; i < std::ssize(translations); ++i) {
    const TextTranslation& translation = translations[i];
    predicted_.add(translation.best().score, translation.best().tokens.size());
    if (translation.reference_score) gold_.add(*translation.reference_score, translation.reference.ids.size());
    if (!options_.targets.empty() && !options_.call.score_only) {
      std::vector<std::string> references;
      for (const std::string& written : window.references[i])
        references.push_back(form_.scored_reference(written, window.requests[i].text));
      scorer_.add(form_.scored_translation(translation.best().text), references);
    }
    if (logs && !translation.source.ids.empty()) log_sentence(window.requests[i].number, translation);
  }
}

void TranslationLog::log_sentence(std::int64_t line, const TextTranslation& translation) const {
  log_.info("SENT {}: {}", line, translation.source.text);
  if (translation.reference_score) {
    log_.info("GOLD {}: {}", line, translation.reference.text);
    log_.info("GOLD SCORE: {:.2f}", *translation.reference_score);
  }
  if (options_.call.search.n_best == 1) {
    log_.info("PRED {}: {}", line, translation.best().text);
    log_.info("PRED SCORE: {:.2f}", translation.best().score);
    return;
  }
  log_.info("BEST HYP:");
  for (const TextHypothesis& hypothesis : translation.hypotheses)
    log_.info("[{:.2f}] {}", hypothesis.score, hypothesis.text);
}

void TranslationLog::save_metrics() const {
  nlohmann::ordered_json metrics{{"lines", predicted_.sentences}};
  if (!options_.call.score_only) {
    metrics["bleu"] = scorer_.bleu();
    metrics["chrf"] = scorer_.chrf();
    metrics["bleu_tokenize"] = kBleuTokenizerNames.at(static_cast<std::size_t>(scorer_.tokenizer()));
  }
  // As in validation, each sentence's EOS counts as a token.
  const std::size_t tokens = gold_.words + gold_.sentences;
  metrics["perplexity"] =
      tokens > 0 ? nlohmann::ordered_json(std::exp(-gold_.score / static_cast<double>(tokens))) : nullptr;
  write_file(options_.save_metrics, metrics.dump() + '\n');
}

void TranslationLog::finish() const {
  if (!options_.save_metrics.empty()) save_metrics();
  scorer_.warn_of_pitfalls(/*uses_bleu=*/true, log_);
  for (const auto& [name, total] : {std::pair("PRED", predicted_), {"GOLD", gold_}}) {
    if (total.words == 0) continue;
    const double average = total.score / static_cast<double>(total.words);
    log_.info("{0} AVG SCORE: {1:.2f}, {0} PPL: {2:.2f}", name, average, std::exp(-average));
  }
  if (options_.targets.empty() || options_.call.score_only) return;
  log_.info("BLEU: {:.2f} (tok:{}), chrF: {:.2f}", scorer_.bleu(),
            kBleuTokenizerNames.at(static_cast<std::size_t>(scorer_.tokenizer())), scorer_.chrf());
}

}  // namespace nmt
