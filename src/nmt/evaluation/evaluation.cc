#include "nmt/evaluation/evaluation.h"

#include <nlohmann/json.hpp>

#include "nmt/base/errors.h"
#include "nmt/metrics/corpus_scorer.h"
#include "nmt/text/entry_survey.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

void check_sizes(const TestSet& set) {
  if (set.references.empty() || set.systems.empty())
    throw UsageError("an evaluation needs references and translations");
  const NamedLines& first = set.references[0];
  if (std::ranges::all_of(first.lines, is_blank)) throw Error("{} has no text", first.name);
  for (const std::vector<NamedLines>* files : {&set.references, &set.systems}) {
    for (const NamedLines& file : *files) {
      if (file.lines.size() != set.size())
        throw Error("{} has {} lines, but {} has {}", file.name, file.lines.size(), first.name, set.size());
    }
  }
}

// The tokeniser and the pitfalls follow from the references, and those of translations from any system's.
BleuTokenizer survey(const TestSet& set, BleuTokenizer wanted, Log& log) {
  CorpusScorer scorer(wanted);
  for (std::size_t line = 0; line < set.size(); ++line) {
    scorer.survey_references(set.references_of(line));
    for (const NamedLines& system : set.systems) scorer.survey_hypothesis(system.lines[line]);
  }
  scorer.warn_of_pitfalls(/*uses_bleu=*/true, log);
  return scorer.tokenizer();
}

template <class Metric>
Score score_of(std::vector<Metric> SystemScores::* metric, const SystemScores& system, const SystemScores* baseline) {
  return {corpus_score(system.*metric), bootstrap_interval(system.*metric),
          baseline != nullptr ? std::optional(paired_p_value(baseline->*metric, system.*metric)) : std::nullopt};
}

WordErrors word_errors(const std::string& text, Texts references, const Evaluation& evaluation) {
  if (!evaluation.counts_characters()) return WordErrors::of(text, references, evaluation.is_word_list);
  for (std::string& reference : references) reference = tokenize_for_bleu(reference, evaluation.tokenizer);
  return WordErrors::of(tokenize_for_bleu(text, evaluation.tokenizer), references, /*is_one_word=*/false);
}

SystemScores score_system(const NamedLines& translations, const TestSet& set, const Evaluation& evaluation) {
  SystemScores system{translations.name};
  ChrF all;
  for (std::size_t line = 0; line < set.size(); ++line) {
    const std::string& text = translations.lines[line];
    const Texts references = set.references_of(line);
    system.bleu.push_back(Bleu::of(text, references, evaluation.tokenizer));
    all += system.chrf.emplace_back(ChrF::of(text, references));
    system.word_errors.push_back(word_errors(text, references, evaluation));
  }
  system.length_ratio = all.orders[0].hypothesis / std::max(all.orders[0].reference, 1.0);
  const SystemScores* baseline = evaluation.systems.empty() ? nullptr : evaluation.systems.data();
  system.scores = {score_of(&SystemScores::bleu, system, baseline), score_of(&SystemScores::chrf, system, baseline),
                   score_of(&SystemScores::word_errors, system, baseline)};
  return system;
}

}  // namespace

Evaluation evaluate(const TestSet& set, BleuTokenizer tokenizer, std::optional<bool> is_word_list, Log& log) {
  check_sizes(set);
  EntrySurvey entries;
  for (const std::string& line : set.references[0].lines) entries.add(line);
  Evaluation evaluation{set.size(), set.references.size(), survey(set, tokenizer, log),
                        is_word_list.value_or(entries.has_entries())};
  for (const NamedLines& system : set.systems) evaluation.systems.push_back(score_system(system, set, evaluation));
  return evaluation;
}

nlohmann::ordered_json to_json(const Evaluation& evaluation) {
  nlohmann::ordered_json object{
      {"lines", evaluation.lines},
      {"references", evaluation.references},
      {"bleu_tokenize", kBleuTokenizerNames.at(static_cast<std::size_t>(evaluation.tokenizer))},
      {"word_list", evaluation.is_word_list}};
  for (const SystemScores& system : evaluation.systems) {
    nlohmann::ordered_json entry{{"name", system.name}, {"length_ratio", system.length_ratio}};
    for (std::size_t i = 0; i < kMetricNames.size(); ++i) {
      const Score& score = system.scores.at(i);
      entry[std::string(kMetricNames.at(i).key)] = {
          {"score", score.value},
          {"low", score.interval.low},
          {"high", score.interval.high},
          {"p_value", score.p_value ? nlohmann::ordered_json(*score.p_value) : nullptr}};
    }
    object["systems"].push_back(std::move(entry));
  }
  return object;
}

}  // namespace nmt
