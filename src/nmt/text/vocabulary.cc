#include "nmt/text/vocabulary.h"

#include <algorithm>

#include "nmt/base/errors.h"

namespace nmt {

Vocabulary::Vocabulary() {
  for (const std::string_view word : kSpecialWords) {
    words_.emplace_back(word);
    ids_.emplace(word, kUnknown);
  }
}

Vocabulary::Vocabulary(const std::vector<std::string>& words) : Vocabulary() {
  if (words.size() < kSpecialCount || !std::equal(words_.begin(), words_.end(), words.begin())) {
    throw Error("a vocabulary must start with <blank>, <unk>, <s> and </s>");
  }
  if (words.size() > kMaxVocabulary) throw Error("the vocabulary is past the limit of {} words", kMaxVocabulary);
  for (WordId id = kSpecialCount; id < std::ssize(words); ++id) {
    if (words[id].empty() || words[id].find_first_of(" \n") != std::string::npos) {
      throw Error("the vocabulary's word with id {} is empty or holds a space", id);
    }
    if (add(words[id]) != id) throw Error("the vocabulary repeats '{}' at id {}", words[id], id);
  }
}

WordId Vocabulary::add(std::string_view word) {
  if (const auto found = ids_.find(word); found != ids_.end()) return found->second;
  ids_.emplace(word, size());
  words_.emplace_back(word);
  return size() - 1;
}

WordId Vocabulary::id(std::string_view word) const {
  const auto found = ids_.find(word);
  return found == ids_.end() ? kUnknown : found->second;
}

std::vector<std::string> Vocabulary::to_tokens(std::span<const WordId> ids) const {
  std::vector<std::string> tokens;
  for (const WordId id : ids) tokens.push_back(words_[id]);
  return tokens;
}

Vocabulary Vocabulary::pruned(const std::vector<std::int64_t>& counts, int max_size, int min_count) const {
  std::vector<WordId> kept;
  for (WordId id = kSpecialCount; id < size(); ++id) {
    if (counts[id] >= min_count) kept.push_back(id);
  }
  std::ranges::stable_sort(kept, std::greater{}, [&](WordId id) { return counts[id]; });
  if (max_size > 0 && std::ssize(kept) > max_size) kept.resize(max_size);

  Vocabulary result;
  for (const WordId id : kept) result.add(words_[id]);
  return result;
}

std::string Vocabularies::difference(const Vocabularies& other) const {
  if (source.words() != other.source.words()) return "source vocabularies";
  if (target.words() != other.target.words()) return "target vocabularies";
  return source_segmenter == other.source_segmenter && target_segmenter == other.target_segmenter ? ""
                                                                                                  : "subword models";
}

}  // namespace nmt
