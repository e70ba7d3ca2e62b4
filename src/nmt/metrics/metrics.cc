#include "nmt/metrics/metrics.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <utility>
#include <vector>

#include "nmt/base/option_table.h"
#include "nmt/base/strings.h"
#include "nmt/metrics/ngrams.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

double count_matches(const Hashes& first, const Hashes& second) {
  Hashes shared;
  std::ranges::set_intersection(first, second, std::back_inserter(shared));
  return static_cast<double>(shared.size());
}

template <std::size_t kOrders>
void add_counts(const std::array<NgramCounts, kOrders>& more, std::array<NgramCounts, kOrders>& sums) {
  for (std::size_t n = 0; n < kOrders; ++n) {
    sums[n].hypothesis += more[n].hypothesis;
    sums[n].reference += more[n].reference;
    sums[n].matches += more[n].matches;
  }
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

// An n-gram matches as often as the reference that has most of it, which is what the union of sorted lists holds.
Bleu Bleu::of(std::string_view hypothesis, References references, BleuTokenizer tokenizer) {
  Bleu bleu;
  const auto ngrams = [&](std::string_view line) {
    return ngrams_of(hash_words(tokenize_for_bleu(line, tokenizer)), bleu.orders.size());
  };
  const std::vector<Hashes> ours = ngrams(hypothesis);
  std::vector<Hashes> theirs(ours.size());
  std::vector<std::ptrdiff_t> lengths;
  for (const std::string& reference : references) {
    const std::vector<Hashes> one = ngrams(reference);
    lengths.push_back(std::ssize(one[0]));
    for (std::size_t n = 0; n < one.size(); ++n) {
      const Hashes earlier = std::exchange(theirs[n], {});
      std::ranges::set_union(earlier, one[n], std::back_inserter(theirs[n]));
    }
  }
  for (std::size_t n = 0; n < ours.size(); ++n)
    bleu.orders[n] = {.hypothesis = static_cast<double>(ours[n].size()), .matches = count_matches(ours[n], theirs[n])};
  const auto distance = [&](std::ptrdiff_t length) {
    return std::pair(std::abs(length - std::ssize(ours[0])), length);
  };
  bleu.orders[0].reference = static_cast<double>(std::ranges::min(lengths, {}, distance));
  return bleu;
}

Bleu& Bleu::operator+=(const Bleu& more) {
  add_counts(more.orders, orders);
  return *this;
}

double Bleu::score() const {
  if (orders[0].matches == 0 || orders.back().hypothesis == 0) return 0;
  double log_precisions = 0;
  double stand_in = 1;
  for (const NgramCounts& order : orders)
    log_precisions += std::log((order.matches > 0 ? order.matches : stand_in /= 2) / order.hypothesis);
  const double brevity = std::min(0.0, 1 - orders[0].reference / orders[0].hypothesis);
  return 100 * std::exp(brevity + log_precisions / static_cast<double>(orders.size()));
}

ChrF ChrF::of(std::string_view hypothesis, References references) {
  std::vector<ChrF> candidates(references.size());
  const std::vector<Hashes> ours = ngrams_of(hash_characters(hypothesis), candidates.at(0).orders.size());
  for (std::size_t i = 0; i < references.size(); ++i) {
    const std::vector<Hashes> theirs = ngrams_of(hash_characters(references[i]), ours.size());
    for (std::size_t n = 0; n < ours.size() && !theirs[n].empty(); ++n) {
      candidates[i].orders[n] = {static_cast<double>(ours[n].size()), static_cast<double>(theirs[n].size()),
                                 count_matches(ours[n], theirs[n])};
    }
  }
  return *std::ranges::max_element(candidates, {}, &ChrF::score);
}

ChrF& ChrF::operator+=(const ChrF& more) {
  add_counts(more.orders, orders);
  return *this;
}

double ChrF::score() const {
  constexpr double kBetaSquared = 4;
  double precisions = 0;
  double recalls = 0;
  int counted = 0;
  for (const NgramCounts& order : orders) {
    if (order.hypothesis == 0 || order.reference == 0) continue;
    precisions += order.matches / order.hypothesis;
    recalls += order.matches / order.reference;
    ++counted;
  }
  if (recalls == 0) return 0;
  const double precision = precisions / counted;
  const double recall = recalls / counted;
  return 100 * ((1 + kBetaSquared) * precision * recall / (kBetaSquared * precision + recall));
}

}  // namespace nmt
