#include "nmt/config/recipe.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace nmt {
namespace {

// The tables have a row for each power of ten, from a corpus of this size on. docs/guides/presets.md shows them.
constexpr double kSmallestCorpus = 4e5;
using RecipeTable = std::array<Recipe, 5>;

// clang-format off
constexpr RecipeTable kFast{{
    // subwords  layers  units  dropout  update   rate    epochs
    {  1500,     1,      192,   0.3,     4000,    0.008,  20},
    {  6000,     1,      256,   0.2,     8700,    0.008,  7},
    {  16000,    1,      512,   0.15,    20000,   0.004,  5},
    {  32000,    2,      512,   0.1,     40000,   0.002,  3},
    {  32000,    2,      768,   0.05,    80000,   0.001,  1}}};
constexpr RecipeTable kBest{{
    {  1500,     1,      320,   0.5,     4000,    0.005,  60},
    {  6000,     2,      320,   0.4,     8700,    0.0035, 24},
    {  16000,    2,      512,   0.25,    20000,   0.0025, 16},
    {  32000,    3,      768,   0.15,    40000,   0.0013, 10},
    {  32000,    4,      1024,  0.1,     80000,   0.0007, 5}}};
// clang-format on

}  // namespace

// Between two rows each setting follows a power law, and outside the table it stays as in the nearest row.
Recipe recipe_for(Preset preset, double characters) {
  const RecipeTable& table = preset == Preset::best ? kBest : kFast;
  const double place = std::clamp(std::log10(characters / kSmallestCorpus), 0.0, static_cast<double>(table.size() - 1));
  const std::size_t row = std::min(static_cast<std::size_t>(place), table.size() - 2);
  Recipe recipe;
  for (const auto setting : {&Recipe::subwords, &Recipe::layers, &Recipe::units, &Recipe::dropout,
                             &Recipe::update_characters, &Recipe::learning_rate, &Recipe::epochs}) {
    const double below = table[row].*setting;
    recipe.*setting = below * std::pow(table[row + 1].*setting / below, place - static_cast<double>(row));
  }
  return recipe;
}

}  // namespace nmt
