#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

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
// Copies share their words until one of them grows, since millions of words take as much memory as a small model.
class Vocabulary {
 public:
  Vocabulary();

  // Returns the word's id, which is a new one if the word is.
  WordId add(std::string_view word);

  [[nodiscard]] WordId id(std::string_view word) const;
  [[nodiscard]] bool has(std::string_view word) const { return id(word) != kUnknown; }
  [[nodiscard]] const std::vector<std::string>& words() const { return table_->words; }
  [[nodiscard]] int size() const { return static_cast<int>(words().size()); }
  [[nodiscard]] std::vector<std::string> to_tokens(std::span<const WordId> ids) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  struct Table {
    std::vector<std::string> words;
    std::unordered_map<std::string, WordId, Hash, std::equal_to<>> ids;
  };

  std::shared_ptr<Table> table_ = std::make_shared<Table>();
};

}  // namespace nmt
