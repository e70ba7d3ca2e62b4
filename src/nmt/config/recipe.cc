#include "nmt/config/recipe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace nmt {
namespace {

// The tables have a row for each power of ten, from a corpus of this size on. docs/guides/presets.md shows them.
constexpr double kSmallestCorpus = 4e5;
constexpr double kShortestWordList = 1000;

// clang-format off
constexpr std::array<Recipe, 5> kFast{{
    // subwords  layers  units  dropout  update   rate    epochs  members  subword dropout
    {  1500,     1,      192,   0.3,     4000,    0.008,  20,     1,       0},
    {  6000,     1,      256,   0.2,     8700,    0.008,  7,      1,       0},
    {  16000,    1,      512,   0.15,    20000,   0.004,  5,      1,       0},
    {  32000,    2,      512,   0.1,     40000,   0.002,  3,      1,       0},
    {  32000,    2,      768,   0.05,    80000,   0.001,  1,      1,       0}}};
constexpr std::array<Recipe, 5> kBest{{
    {  1500,     1,      192,   0.25,    4000,    0.008,  32,     4,       0.12},
    {  6000,     1,      256,   0.2,     8700,    0.007,  14,     6,       0.08},
    {  16000,    2,      512,   0.25,    20000,   0.0025, 16,     1,       0},
    {  32000,    3,      768,   0.15,    40000,   0.0013, 10,     1,       0},
    {  32000,    4,      1024,  0.1,     80000,   0.0007, 5,      1,       0}}};
constexpr std::array<Recipe, 4> kFastWordList{{
    {  1,        1,      128,   0.3,     600,     0.005,  150,    1,       0},
    {  1,        1,      192,   0.3,     700,     0.004,  30,     1,       0},
    {  1,        1,      256,   0.2,     2000,    0.004,  10,     1,       0},
    {  1,        2,      256,   0.1,     5000,    0.003,  4,      1,       0}}};
constexpr std::array<Recipe, 4> kBestWordList{{
    {  1,        1,      128,   0.3,     600,     0.005,  200,    8,       0},
    {  1,        1,      192,   0.3,     700,     0.004,  36,     6,       0},
    {  1,        2,      256,   0.2,     2000,    0.003,  20,     3,       0},
    {  1,        2,      384,   0.1,     5000,    0.002,  8,      1,       0}}};
// clang-format on

// Between two rows each setting follows a power law, and outside the table it stays as in the nearest row. Subword
// dropout comes down to 0, so it follows a line.
Recipe between_rows(std::span<const Recipe> table, double times_smallest) {
  const double place = std::clamp(std::log10(times_smallest), 0.0, static_cast<double>(table.size() - 1));
  const std::size_t row = std::min(static_cast<std::size_t>(place), table.size() - 2);
  const double share = place - static_cast<double>(row);
  Recipe recipe{.subword_dropout = std::lerp(table[row].subword_dropout, table[row + 1].subword_dropout, share)};
  for (const auto setting : {&Recipe::subwords, &Recipe::layers, &Recipe::units, &Recipe::dropout,
                             &Recipe::update_characters, &Recipe::learning_rate, &Recipe::epochs, &Recipe::members}) {
    const double below = table[row].*setting;
    recipe.*setting = below * std::pow(table[row + 1].*setting / below, share);
  }
  return recipe;
}

}  // namespace

Recipe recipe_for(Preset preset, double characters) {
  return between_rows(preset == Preset::best ? kBest : kFast, characters / kSmallestCorpus);
}

Recipe recipe_for_word_list(Preset preset, double entries) {
  return between_rows(preset == Preset::best ? kBestWordList : kFastWordList, entries / kShortestWordList);
}

Recipe with_synthetic_text(Recipe recipe) {
  constexpr double kLonger = 1.75;
  constexpr double kFewer = 2.0 / 3;
  if (recipe.members < 3) return recipe;
  recipe.epochs *= kLonger;
  recipe.members *= kFewer;
  return recipe;
}

}  // namespace nmt
