#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "nmt/text/segmenter.h"

namespace nmt {

using WordId = std::int32_t;

constexpr WordId kPad = 0;
constexpr WordId kUnknown = 1;
constexpr WordId kBos = 2;
constexpr WordId kEos = 3;
constexpr int kMaxVocabulary = 2'000'000;  // A model may have this many words on one side.
constexpr int kSpecialCount = 4;
constexpr std::array<std::string_view, kSpecialCount> kSpecialWords{"<blank>", "<unk>", "<s>", "</s>"};

// Maps words to ids, with the specials first. Text never maps to padding, BOS or EOS: spelled out, they are unknown.
class Vocabulary {
 public:
  Vocabulary();
  // Takes all words in id order. Throws if the specials do not lead or a word repeats.
  explicit Vocabulary(const std::vector<std::string>& words);

  // Returns the word's id, which is a new one if the word is.
  WordId add(std::string_view word);

  [[nodiscard]] WordId id(std::string_view word) const;
  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }
  [[nodiscard]] int size() const { return static_cast<int>(words_.size()); }
  [[nodiscard]] std::vector<std::string> to_tokens(std::span<const WordId> ids) const;

  // Returns the words that occur at least `min_count` times, most frequent first and ties in id order. `counts` is by
  // id. A `max_size` other than 0 caps their number, specials apart.
  [[nodiscard]] Vocabulary pruned(const std::vector<std::int64_t>& counts, int max_size, int min_count) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> words_;
  std::unordered_map<std::string, WordId, Hash, std::equal_to<>> ids_;
};

struct Vocabularies {
  Vocabulary source;
  Vocabulary target;
  Segmenter source_segmenter;
  Segmenter target_segmenter;

  // Says what would keep the two from giving text the same ids. The result is empty if nothing does.
  [[nodiscard]] std::string difference(const Vocabularies& other) const;
};

}  // namespace nmt
