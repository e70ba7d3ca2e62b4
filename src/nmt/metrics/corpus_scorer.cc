#include "nmt/metrics/corpus_scorer.h"

#include "nmt/unicode/normalisation.h"

namespace nmt {

void CorpusScorer::add(std::string_view hypothesis, References references) {
  bleu_ += Bleu::of(hypothesis, references, tokenizer_);
  if (chooses_) character_bleu_ += Bleu::of(hypothesis, references, BleuTokenizer::characters);
  chrf_ += ChrF::of(hypothesis, references);
  wrong_entries_ += WordErrors::of(hypothesis, references, /*is_one_word=*/true);
  survey_hypothesis(hypothesis);
  survey_references(references);
}

void CorpusScorer::survey_hypothesis(std::string_view hypothesis) {
  const auto holds = [&](std::string_view mark) { return hypothesis.find(mark) != std::string_view::npos; };
  if (holds("@@ ") || holds("\uffed") || holds("\u2581")) ++marked_hypotheses_;
}

void CorpusScorer::survey_references(References references) {
  for (const std::string& reference : references) {
    const std::string spaced = tokenize_for_bleu(reference, BleuTokenizer::none);
    const std::vector<std::string_view> words = split_words(spaced);
    for (const std::string_view word : words) reference_words_.add(word, /*known=*/true);
    if (join_words(words) != normalise(reference, TextRules::latest)) ++unnormalised_references_;
  }
}

void CorpusScorer::warn_of_pitfalls(bool uses_bleu, Log& log) const {
  const bool counts_words = tokenizer() == BleuTokenizer::mteval_13a || tokenizer() == BleuTokenizer::none;
  if (uses_bleu && counts_words && reference_words_.lacks_spaces()) {
    log.warning(
        "The references have no spaces between their words, so BLEU stays near 0. Add -bleu_tokenize zh for "
        "Chinese or -bleu_tokenize char for other scripts, or go by chrF");
  }
  if (marked_hypotheses_ > 0) {
    log.warning(
        "{} translations hold marks of subwords or joiners (@@, \uffed or \u2581), so the scores count pieces as "
        "words. Remove the marks before comparing with published scores, as nmt-translate -detokenize_output does for "
        "joiners",
        marked_hypotheses_);
  }
  if (unnormalised_references_ > 0) {
    log.warning(
        "{} references are not NFC, or hold a byte-order mark or other invisible characters. As in sacreBLEU they "
        "count as written, so those words may match no translation",
        unnormalised_references_);
  }
}

}  // namespace nmt
