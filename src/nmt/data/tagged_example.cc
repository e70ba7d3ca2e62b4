#include "nmt/data/tagged_example.h"

#include "nmt/data/pair_encoder.h"

namespace nmt {

Example with_tags(Example example, std::span<const WordId> tags) {
  struct Storage {
    std::shared_ptr<const void> earlier;
    std::vector<WordId> words;
    std::vector<WordId> labels;
  };
  if (tags.empty()) return example;
  const std::size_t features = example.labels[0].size() / example.source.size();
  const std::span words = example.source.first(std::min(example.source.size(), kMaxSentenceTokens - tags.size()));
  const std::span labels = example.labels[0].first(words.size() * features);
  const auto own = std::make_shared<Storage>(
      Storage{std::move(example.storage), {words.begin(), words.end()}, {labels.begin(), labels.end()}});
  own->words.insert(own->words.end(), tags.begin(), tags.end());
  own->labels.resize(own->words.size() * features, kBos);
  return {own->words, example.target, example.line, own, {own->labels, example.labels[1]}};
}

}  // namespace nmt
