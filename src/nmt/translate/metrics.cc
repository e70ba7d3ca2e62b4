#include "nmt/translate/metrics.h"

#include <cmath>
#include <unordered_map>

#include "nmt/base/option_table.h"
#include "nmt/text/characters.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {
namespace {

// Text with the places where its units begin, and then its end, so that an n-gram is a piece of it.
struct Units {
  std::string text;
  std::vector<std::size_t> starts{0};

  void add(std::string_view unit, std::string_view separator) {
    starts.push_back(text.append(unit).append(separator).size());
  }
  [[nodiscard]] std::int64_t count(std::size_t n) const {
    return starts.size() > n ? static_cast<std::int64_t>(starts.size() - n) : 0;
  }
  [[nodiscard]] std::string_view ngram(std::size_t first, std::size_t n) const {
    return std::string_view(text).substr(starts[first], starts[first + n] - starts[first]);
  }
};

Units word_units(const std::string& line) {
  Units units;
  for (const std::string_view word : split_words(line)) units.add(word, " ");
  return units;
}

Units character_units(std::string_view line) {
  Units units;
  for (const std::string_view word : split_words(line)) {
    for_each_character(word, [&](std::string_view bytes, int /*code*/) { units.add(bytes, ""); });
  }
  return units;
}

void add_ngrams(const Units& hypothesis, const Units& reference, std::size_t n, NgramCounts& counts) {
  std::unordered_map<std::string_view, int> unmatched;
  for (std::int64_t i = 0; i < reference.count(n); ++i) ++unmatched[reference.ngram(i, n)];
  for (std::int64_t i = 0; i < hypothesis.count(n); ++i)
    counts.matches += unmatched[hypothesis.ngram(i, n)]-- > 0 ? 1 : 0;
  counts.hypothesis += hypothesis.count(n);
  counts.reference += reference.count(n);
}

// Replaces each pair of neighbours for which `spaced` gives a text. Like a regular expression's matches, they never
// overlap.
template <class Spaced>
std::string rewrite_pairs(const std::string& line, const Spaced& spaced) {
  std::string result;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::string replacement = i + 1 < line.size() ? spaced(line[i], line[i + 1]) : "";
    replacement.empty() ? result += line[i] : result += replacement;
    if (!replacement.empty()) ++i;
  }
  return result;
}

}  // namespace

void declare(OptionTable& table, BleuTokenizer& tokenizer) {
  using enum Restart;
  table
      .add_choice("bleu_tokenize", tokenizer, {"13a", "none"},
                  "How BLEU cuts text into words: as sacreBLEU does, or at spaces, for text that is tokenised already.")
      .inherit(on_continue);
}

std::string tokenize_13a(std::string line) {
  using Replacement = std::pair<std::string_view, std::string_view>;
  for (const auto& [from, to] :
       {Replacement{"<skipped>", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}}) {
    for (std::size_t at = 0; (at = line.find(from, at)) != std::string::npos; at += to.size())
      line.replace(at, from.size(), to);
  }
  constexpr std::string_view kAlwaysApart = "!\"#$%&()*+/:;<=>?@[\\]^_`{|}~";
  std::string text = " ";
  for (const char letter : line) {
    kAlwaysApart.find(letter) == std::string_view::npos ? text += letter : text += {' ', letter, ' '};
  }
  text += ' ';
  const auto digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto stop = [](char c) { return c == '.' || c == ','; };
  text = rewrite_pairs(text, [&](char a, char b) { return !digit(a) && stop(b) ? std::string{a, ' ', b, ' '} : ""; });
  text = rewrite_pairs(text, [&](char a, char b) { return stop(a) && !digit(b) ? std::string{' ', a, ' ', b} : ""; });
  return rewrite_pairs(text, [&](char a, char b) { return digit(a) && b == '-' ? std::string{a, ' ', b, ' '} : ""; });
}

void Bleu::add(const std::string& hypothesis, const std::string& reference) {
  const auto units = [&](const std::string& line) {
    return word_units(tokenizer_ == BleuTokenizer::none ? line : tokenize_13a(line));
  };
  const Units ours = units(hypothesis);
  const Units theirs = units(reference);
  for (std::size_t n = 1; n <= orders_.size(); ++n) add_ngrams(ours, theirs, n, orders_[n - 1]);
}

double Bleu::score() const {
  if (orders_[0].matches == 0 || orders_.back().hypothesis == 0) return 0;
  double log_precisions = 0;
  double stand_in = 1;
  for (const NgramCounts& order : orders_) {
    const double matches = order.matches > 0 ? static_cast<double>(order.matches) : stand_in /= 2;
    log_precisions += std::log(matches / static_cast<double>(order.hypothesis));
  }
  const double brevity =
      std::min(0.0, 1 - static_cast<double>(orders_[0].reference) / static_cast<double>(orders_[0].hypothesis));
  return 100 * std::exp(brevity + log_precisions / static_cast<double>(orders_.size()));
}

void ChrF::add(std::string_view hypothesis, std::string_view reference) {
  const Units ours = character_units(hypothesis);
  const Units theirs = character_units(reference);
  for (std::size_t n = 1; n <= orders_.size() && theirs.count(n) > 0; ++n) add_ngrams(ours, theirs, n, orders_[n - 1]);
}

double ChrF::score() const {
  constexpr double kBetaSquared = 4;
  double precisions = 0;
  double recalls = 0;
  int orders = 0;
  for (const NgramCounts& order : orders_) {
    if (order.hypothesis == 0 || order.reference == 0) continue;
    precisions += static_cast<double>(order.matches) / static_cast<double>(order.hypothesis);
    recalls += static_cast<double>(order.matches) / static_cast<double>(order.reference);
    ++orders;
  }
  return recalls == 0
             ? 0
             : 100 * (1 + kBetaSquared) * precisions * recalls / (kBetaSquared * precisions + recalls) / orders;
}

}  // namespace nmt
