#include "nmt/metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <unordered_map>
#include <utility>
#include <vector>

#include "nmt/base/option_table.h"
#include "nmt/base/strings.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/normalisation.h"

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
  for_each_character(line, [&](std::string_view bytes, int code) {
    if (!is_white_space(code)) units.add(bytes, "");
  });
  return units;
}

// An n-gram matches as often as the reference that has most of it.
std::int64_t count_matches(const Units& hypothesis, std::span<const Units> references, std::size_t n) {
  std::unordered_map<std::string_view, int> unmatched;
  for (const Units& reference : references) {
    std::unordered_map<std::string_view, int> counts;
    for (std::int64_t i = 0; i < reference.count(n); ++i) {
      int& most = unmatched[reference.ngram(i, n)];
      most = std::max(most, ++counts[reference.ngram(i, n)]);
    }
  }
  std::int64_t matches = 0;
  for (std::int64_t i = 0; i < hypothesis.count(n); ++i) matches += unmatched[hypothesis.ngram(i, n)]-- > 0 ? 1 : 0;
  return matches;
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

// These are the rules of NIST's mteval-v13a, which keep numbers whole.
std::string set_punctuation_apart(std::string_view line) {
  constexpr std::string_view kAlwaysApart = "!\"#$%&()*+/:;<=>?@[\\]^_`{|}~";
  std::string text;
  for (const char letter : line) {
    kAlwaysApart.find(letter) == std::string_view::npos ? text += letter : text += {' ', letter, ' '};
  }
  const auto digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto stop = [](char c) { return c == '.' || c == ','; };
  text = rewrite_pairs(text, [&](char a, char b) { return !digit(a) && stop(b) ? std::string{a, ' ', b, ' '} : ""; });
  text = rewrite_pairs(text, [&](char a, char b) { return stop(a) && !digit(b) ? std::string{' ', a, ' ', b} : ""; });
  return rewrite_pairs(text, [&](char a, char b) { return digit(a) && b == '-' ? std::string{a, ' ', b, ' '} : ""; });
}

std::string without_sgml(std::string line) {
  using Replacement = std::pair<std::string_view, std::string_view>;
  for (const auto& [from, to] :
       {Replacement{"<skipped>", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}}) {
    for (std::size_t at = 0; (at = line.find(from, at)) != std::string::npos; at += to.size())
      line.replace(at, from.size(), to);
  }
  return line;
}

// sacreBLEU means its first range for the ideographs past U+FFFF, but its string literals make it cover punctuation and
// symbols. Scores must equal the published ones, so this follows what it does.
bool stands_alone_in_zh(int code) {
  return is_in(code, {{0x2001, 0x2A6D},
                      {0x2E80, 0x2FDF},
                      {0x2FF0, 0x303F},
                      {0x3100, 0x312F},
                      {0x31A0, 0x31EF},
                      {0x3200, 0x4DB5},
                      {0x4E00, 0x9FBB},
                      {0xF900, 0xFA2D},
                      {0xFA30, 0xFA6A},
                      {0xFA70, 0xFAD9},
                      {0xFE10, 0xFE1F},
                      {0xFE30, 0xFE4F},
                      {0xFF00, 0xFFEF}});
}

template <class Predicate>
std::string set_apart(std::string_view line, const Predicate& stands_alone) {
  std::string text;
  for_each_character(line, [&](std::string_view bytes, int code) {
    stands_alone(code) ? ((text += ' ') += bytes) += ' ' : text += bytes;
  });
  return text;
}

}  // namespace

void declare(OptionTable& table, BleuTokenizer& tokenizer) {
  table
      .add_choice("bleu_tokenize", tokenizer, {kBleuTokenizerNames.begin(), kBleuTokenizerNames.end()},
                  "How BLEU cuts text into words, as in sacreBLEU. none is for text that is tokenised already, zh for "
                  "Chinese, and char for other scripts without spaces. auto takes char where the references have no "
                  "spaces, and else 13a.")
      .inherit(Restart::on_continue);
}

std::string tokenize_for_bleu(std::string_view line, BleuTokenizer tokenizer) {
  std::string text;
  for_each_character(line, [&](std::string_view bytes, int code) { text += is_white_space(code) ? " " : bytes; });
  if (tokenizer == BleuTokenizer::none) return text;
  if (tokenizer == BleuTokenizer::characters) return set_apart(text, [](int /*code*/) { return true; });
  if (tokenizer == BleuTokenizer::zh) return set_punctuation_apart(set_apart(trimmed(text), stands_alone_in_zh));
  return set_punctuation_apart(' ' + without_sgml(text) + ' ');
}

void Bleu::add(std::string_view hypothesis, References references) {
  const Units ours = word_units(tokenize_for_bleu(hypothesis, tokenizer_));
  std::vector<Units> theirs;
  for (const std::string& reference : references)
    theirs.push_back(word_units(tokenize_for_bleu(reference, tokenizer_)));
  for (std::size_t n = 1; n <= orders_.size(); ++n) {
    orders_[n - 1].hypothesis += ours.count(n);
    orders_[n - 1].matches += count_matches(ours, theirs, n);
  }
  const auto distance = [&](const Units& one) {
    return std::pair(std::abs(one.count(1) - ours.count(1)), one.count(1));
  };
  orders_[0].reference += std::ranges::min_element(theirs, {}, distance)->count(1);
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

void ChrF::add(std::string_view hypothesis, References references) {
  const Units ours = character_units(hypothesis);
  std::vector<Orders> candidates;
  for (const std::string& reference : references) {
    const Units theirs = character_units(reference);
    Orders& orders = candidates.emplace_back();
    for (std::size_t n = 1; n <= orders.size() && theirs.count(n) > 0; ++n)
      orders[n - 1] = {ours.count(n), theirs.count(n), count_matches(ours, {&theirs, 1}, n)};
  }
  const Orders& best = *std::ranges::max_element(candidates, {}, score_of);
  for (std::size_t i = 0; i < best.size(); ++i) {
    orders_[i].hypothesis += best[i].hypothesis;
    orders_[i].reference += best[i].reference;
    orders_[i].matches += best[i].matches;
  }
}

double ChrF::score_of(const Orders& orders) {
  constexpr double kBetaSquared = 4;
  double precisions = 0;
  double recalls = 0;
  int counted = 0;
  for (const NgramCounts& order : orders) {
    if (order.hypothesis == 0 || order.reference == 0) continue;
    precisions += static_cast<double>(order.matches) / static_cast<double>(order.hypothesis);
    recalls += static_cast<double>(order.matches) / static_cast<double>(order.reference);
    ++counted;
  }
  if (recalls == 0) return 0;
  const double precision = precisions / counted;
  const double recall = recalls / counted;
  return 100 * ((1 + kBetaSquared) * precision * recall / (kBetaSquared * precision + recall));
}

}  // namespace nmt
