#include "nmt/translate/translation_writer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "nmt/storage/json.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {
namespace {

std::string json_score(std::optional<double> score) {
  return score && std::isfinite(*score) ? fmt::format("{:.6f}", *score) : "null";
}

std::size_t most_attended(const std::vector<float>& weights) {
  return std::ranges::max_element(weights) - weights.begin();
}

}  // namespace

TranslationWriter::TranslationWriter(const TranslateOptions& options, const Vocabularies& vocabularies, Log& log)
    : options_(options),
      vocabularies_(vocabularies),
      log_(log),
      phrases_(options.phrase_table.empty() ? PhraseTable() : read_phrase_table(options.phrase_table, log)),
      attention_(options.save_attention.empty() ? std::nullopt : std::optional(File::create(options.save_attention))),
      output_(File::create(options.output)),
      bleu_(options.bleu_tokenize) {}

void TranslationWriter::write(const std::vector<TranslatedLine>& lines) {
  static const Hypothesis nothing;
  const bool as_json = options_.output_format == OutputFormat::jsonl;
  // Beside standard output the log's lines would be noise, unless they alone show the references' scores.
  const bool logs = options_.output != "-" || (!options_.target.empty() && !as_json);
  std::string output;
  for (const TranslatedLine& line : lines) {
    std::vector<Spelled> all;
    for (const Hypothesis& hypothesis : line.hypotheses) all.push_back(spell(hypothesis, line.source));
    if (all.empty()) all.push_back({nothing});
    if (as_json) output += json_line(line, all) + '\n';
    // Always n lines, so that a reader can find a sentence's by counting.
    for (int n = 0; !as_json && n < options_.search.n_best; ++n)
      output += (n < std::ssize(all) ? all[n].text : "") + '\n';
    count(line, all[0]);
    write_attention(line, all);
    if (logs && !line.source.ids.empty()) log_line(line, all);
  }
  output_.write(output);
}

TranslationWriter::Spelled TranslationWriter::spell(const Hypothesis& hypothesis, const Sentence& source) const {
  std::vector<std::string> tokens = vocabularies_.target.to_tokens(hypothesis.words);
  for (std::size_t i = 0; options_.replace_unk && i < tokens.size(); ++i) {
    if (hypothesis.words[i] != kUnknown) continue;
    const std::string& attended = source.tokens[most_attended(hypothesis.attention[i])];
    const auto phrase = phrases_.find(attended);
    tokens[i] = phrase != phrases_.end() ? phrase->second : attended;
  }
  std::string text = vocabularies_.target_segmenter.join(tokens);
  return {hypothesis, std::move(tokens), std::move(text)};
}

void TranslationWriter::count(const TranslatedLine& line, const Spelled& best) {
  predicted_ = {predicted_.score + best.hypothesis.score, predicted_.words + best.tokens.size()};
  if (line.gold_score) gold_ = {gold_.score + *line.gold_score, gold_.words + line.reference.ids.size()};
  if (options_.target.empty()) return;
  bleu_.add(best.text, line.reference.text);
  chrf_.add(best.text, line.reference.text);
}

void TranslationWriter::log_sums() const {
  for (const auto& [name, total] : {std::pair("PRED", predicted_), {"GOLD", gold_}}) {
    if (total.words == 0) continue;
    const double average = total.score / static_cast<double>(total.words);
    log_.info("{0} AVG SCORE: {1:.2f}, {0} PPL: {2:.2f}", name, average, std::exp(-average));
  }
  if (options_.target.empty()) return;
  log_.info("BLEU: {:.2f} (tok:{}), chrF: {:.2f}", bleu_.score(),
            options_.bleu_tokenize == BleuTokenizer::none ? "none" : "13a", chrf_.score());
}

std::string TranslationWriter::json_line(const TranslatedLine& line, const std::vector<Spelled>& all) const {
  std::vector<std::string> objects;
  for (const Spelled& spelled : all) {
    std::string fields =
        fmt::format(R"("text": {}, "score": {})", dump_json(spelled.text), json_score(spelled.hypothesis.score));
    if (options_.output_attention) {
      std::vector<std::string> rows;
      for (const std::vector<float>& row : spelled.hypothesis.attention)
        rows.push_back(fmt::format("[{:.6f}]", fmt::join(row, ",")));
      fields += fmt::format(R"(, "tokens": {}, "attention": [{}])", dump_json(spelled.tokens), fmt::join(rows, ","));
    }
    if (options_.output_alignment) fields += R"(, "alignment": )" + json_alignment(spelled, line.source);
    objects.push_back('{' + fields + '}');
  }
  return fmt::format(R"({{"line": {}{}, "hypotheses": [{}]{}}})", line.number,
                     options_.output_attention ? R"(, "source_tokens": )" + dump_json(line.source.tokens) : "",
                     fmt::join(objects, ", "),
                     options_.target.empty() ? "" : R"(, "gold_score": )" + json_score(line.gold_score));
}

// Between words, so the attention of their pieces is summed.
std::string TranslationWriter::json_alignment(const Spelled& spelled, const Sentence& source) const {
  const std::vector<int> source_words = vocabularies_.source_segmenter.word_numbers(source.tokens);
  const std::vector<int> target_words = vocabularies_.target_segmenter.word_numbers(spelled.tokens);
  nlohmann::json pairs = nlohmann::json::array();
  for (std::size_t i = 0; i < target_words.size();) {
    std::vector<float> totals(source_words.back() + 1);
    std::vector<std::string> pieces;
    for (const int word = target_words[i]; i < target_words.size() && target_words[i] == word; ++i) {
      for (std::size_t j = 0; j < source_words.size(); ++j)
        totals[source_words[j]] += spelled.hypothesis.attention[i][j];
      pieces.push_back(spelled.tokens[i]);
    }
    // A replacement from the phrase table may be several words.
    const std::string text = vocabularies_.target_segmenter.join(pieces);
    for (std::size_t n = split_words(text).size(); n > 0; --n) pairs.push_back({most_attended(totals), pairs.size()});
  }
  return dump_json(pairs);
}

void TranslationWriter::write_attention(const TranslatedLine& line, const std::vector<Spelled>& all) {
  if (!attention_) return;
  std::string text;
  for (const Spelled& spelled : all) {
    text += fmt::format("{} ||| {} ||| {:.6f} ||| {} ||| {} {}\n", line.number, fmt::join(spelled.tokens, " "),
                        spelled.hypothesis.score, fmt::join(line.source.tokens, " "), line.source.tokens.size(),
                        spelled.tokens.size());
    for (const std::vector<float>& row : spelled.hypothesis.attention)
      text += fmt::format("{:.6f}\n", fmt::join(row, " "));
    text += '\n';
  }
  attention_->write(text);
}

void TranslationWriter::log_line(const TranslatedLine& line, const std::vector<Spelled>& all) const {
  log_.info("SENT {}: {}", line.number, line.source.text);
  if (line.gold_score) {
    log_.info("GOLD {}: {}", line.number, line.reference.text);
    log_.info("GOLD SCORE: {:.2f}", *line.gold_score);
  }
  if (options_.search.n_best == 1) {
    log_.info("PRED {}: {}", line.number, all[0].text);
    log_.info("PRED SCORE: {:.2f}", all[0].hypothesis.score);
    return;
  }
  log_.info("BEST HYP:");
  for (const Spelled& spelled : all) log_.info("[{:.2f}] {}", spelled.hypothesis.score, spelled.text);
}

}  // namespace nmt
