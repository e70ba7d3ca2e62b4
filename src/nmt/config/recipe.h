#pragma once

#include <cstdint>

namespace nmt {

enum class Preset : std::uint8_t { none, fast, best, finetune };

// The settings that grow or shrink with a corpus.
struct Recipe {
  double subwords = 0;  // Each side has this many pieces.
  double layers = 0;
  double units = 0;
  double dropout = 0;
  double update_characters = 0;  // One update trains on this much text, counted as CorpusSize does.
  double learning_rate = 0;
  double epochs = 0;
  double members = 1;
  double subword_dropout = 0;
};

// Returns a preset's settings for a corpus of so many characters, before any rounding.
[[nodiscard]] Recipe recipe_for(Preset preset, double characters);
// Does the same for a word list of so many entries.
[[nodiscard]] Recipe recipe_for_word_list(Preset preset, double entries);

// On a mix with back-translated text a model goes on learning for longer, so an ensemble trades members for epochs.
[[nodiscard]] Recipe with_synthetic_text(Recipe recipe);

}  // namespace nmt
