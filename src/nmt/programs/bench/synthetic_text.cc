#include "nmt/programs/bench/synthetic_text.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/random.h"
#include "nmt/io/file.h"

namespace nmt {
namespace {

constexpr int kLongestSynthetic = 50;

double uniform_draw(std::initializer_list<std::uint64_t> key) {
  return (static_cast<double>(kernels::hash_counters(key) >> 12U) + 0.5) * 0x1p-52;
}

double normal_draw(std::uint64_t pair, std::uint64_t site) {
  return std::sqrt(-2 * std::log(uniform_draw({pair, site, 0}))) *
         std::cos(2 * std::numbers::pi * uniform_draw({pair, site, 1}));
}

int synthetic_length(int pair, bool target) {
  double length = kLongestSynthetic + 1;
  for (std::uint64_t attempt = 1; length > kLongestSynthetic; ++attempt)
    length = 21 * std::exp(0.55 * normal_draw(pair, attempt));
  if (target) length *= 0.96 * std::exp(0.15 * normal_draw(pair, 0));
  return std::clamp(static_cast<int>(std::lround(length)), 1, kLongestSynthetic);
}

void write_synthetic_side(const std::string& path, bool target, int pairs, int words) {
  std::int64_t tokens = 0;
  for (int pair = 0; pair < pairs; ++pair) tokens += synthetic_length(pair, target);
  if (tokens < words) throw UsageError("-synthetic_pairs {} has too few tokens for -vocab_size {}", pairs, words);

  // Chance alone would miss the rare words, so every word also gets one place of its own.
  const std::int64_t stride = tokens / words;
  const double log_words = std::log(words + 1.0);
  AtomicFile output(path);
  std::string text;
  std::int64_t token = 0;
  for (int pair = 0; pair < pairs; ++pair) {
    for (int left = synthetic_length(pair, target); left > 0; --left, ++token) {
      const bool placed = token % stride == 0 && token / stride < words;
      const double draw = uniform_draw({static_cast<std::uint64_t>(token), target ? 1U : 0U});
      const std::int64_t rank =
          placed ? token / stride + 1
                 : std::min<std::int64_t>(static_cast<std::int64_t>(std::exp(draw * log_words)), words);
      (text += target ? 't' : 's') += fmt::format_int(rank).c_str();
      text += left > 1 ? ' ' : '\n';
    }
    if (text.size() > 1'000'000 || pair == pairs - 1) output.file().write(std::exchange(text, {}));
  }
  output.commit();
}

}  // namespace

void write_synthetic_text(const std::string& source_path, const std::string& target_path, int pairs, int words) {
  write_synthetic_side(source_path, false, pairs, words);
  write_synthetic_side(target_path, true, pairs, words);
}

}  // namespace nmt
