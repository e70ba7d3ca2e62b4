#include "nmt/data/data_file.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "nmt/base/json.h"
#include "nmt/data/block_file.h"

namespace nmt {
namespace {

// The lengths stay in memory, since batching needs them all. The rest is read batch by batch.
class PairsInFile final : public PairStore {
 public:
  PairsInFile(std::shared_ptr<const BlockFile> file, const nlohmann::json& index, const Vocabularies& vocabularies)
      : file_(std::move(file)),
        vocabulary_sizes_{vocabularies.sizes(0), vocabularies.sizes(1)},
        lines_(whole_number(index.at("lines"))) {
    const std::uint64_t pairs = whole_number(index.at("pairs"));
    if (pairs == 0 || pairs > std::numeric_limits<int>::max()) throw file_->damaged("it has no pairs, or too many");
    for (const int side : {0, 1}) {
      ends_[side] = whole_number(index.at("ends").at(side));
      words_[side] = whole_number(index.at("words").at(side));
      if (vocabularies.feature_count(side) > 0) labels_[side] = whole_number(index.at("labels").at(side));
    }
    tokens = {read_lengths(0, pairs), read_lengths(1, pairs) + static_cast<std::int64_t>(pairs)};
    index.at("references").get_to(references);
    index.at("fingerprint").get_to(fingerprint);
    if (index.contains("unknown")) index["unknown"].get_to(unknown);
    file_->check_unchanged();
  }

  [[nodiscard]] Batch batch(std::span<const int> pairs) const override {
    Batch batch;
    for (const int pair : pairs) {
      const auto storage = std::make_shared<const std::array<std::vector<WordId>, 4>>(
          std::array{read_words(0, pair, lengths[0][pair]), read_words(1, pair, lengths[1][pair]), read_labels(0, pair),
                     read_labels(1, pair)});
      const auto& [source, target, source_labels, target_labels] = *storage;
      batch.push_back({source, target, number(lines_, pair), storage, {source_labels, target_labels}});
    }
    file_->check_unchanged();
    return batch;
  }

  [[nodiscard]] std::vector<WordId> targets(int first, int end) const override {
    std::vector<WordId> words =
        read_words(1, end - 1, std::accumulate(lengths[1].begin() + first, lengths[1].begin() + end, std::int64_t{0}));
    file_->check_unchanged();
    return words;
  }

 private:
  [[nodiscard]] std::int64_t number(std::uint64_t array, int pair) const {
    std::int64_t value = 0;
    file_->read(array, pair, std::span(&value, 1));
    return value;
  }

  // Returns the side's number of tokens.
  std::int64_t read_lengths(int side, std::uint64_t pairs) {
    constexpr std::uint64_t kAtOnce = 100'000;
    std::vector<std::int64_t> ends;
    std::int64_t start = 0;
    for (std::uint64_t first = 0; first < pairs; first += kAtOnce) {
      ends.resize(std::min(kAtOnce, pairs - first));
      file_->read(ends_[side], first, std::span(ends));
      for (const std::int64_t end : ends) {
        if (end <= start || end - start > kMaxSentenceTokens) throw file_->damaged("a sentence is empty or too long");
        lengths[side].push_back(end - std::exchange(start, end));
      }
    }
    return start;
  }

  // Reads the `count` words that end with this pair's sentence.
  [[nodiscard]] std::vector<WordId> read_words(int side, int last_pair, std::int64_t count) const {
    const std::int64_t end = number(ends_[side], last_pair);
    if (end < count) throw file_->damaged("a sentence lies outside it");
    std::vector<WordId> words(count);
    file_->read(words_[side], end - count, std::span(words));
    const auto [lowest, highest] = std::ranges::minmax(words);
    if (lowest < 0 || highest >= vocabulary_sizes_[side][0]) throw file_->damaged("a word is not in its vocabulary");
    return words;
  }

  [[nodiscard]] std::vector<WordId> read_labels(int side, int pair) const {
    const std::span<const int> sizes = std::span(vocabulary_sizes_[side]).subspan(1);
    std::vector<WordId> labels(lengths[side][pair] * sizes.size());
    if (labels.empty()) return labels;
    file_->read(labels_[side], number(ends_[side], pair) * sizes.size() - labels.size(), std::span(labels));
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (labels[i] < 0 || labels[i] >= sizes[i % sizes.size()])
        throw file_->damaged("a label is not in its vocabulary");
    }
    return labels;
  }

  std::shared_ptr<const BlockFile> file_;
  std::array<std::vector<int>, 2> vocabulary_sizes_;  // See Vocabularies::sizes.
  // These are the offsets of the arrays in the file. See EncodedPairs.
  std::uint64_t lines_;
  std::array<std::uint64_t, 2> ends_{};
  std::array<std::uint64_t, 2> words_{};
  std::array<std::uint64_t, 2> labels_{};
};

}  // namespace

DataFile::DataFile(const std::string& path) : path_(path) {
  const auto file = std::make_shared<BlockFile>(path);
  const nlohmann::json index = file->take_index();
  try {
    options_ = index.at("options").get<nlohmann::json::object_t>();
    vocabularies_ = from_json_fields(
        [&](const std::string& key) { return index.contains(key) ? dump_json(index[key]) : ""; }, path);
    corpora_.emplace_back(std::make_shared<PairsInFile>(file, index.at("train"), vocabularies_));
    if (!index.contains("valid")) return;
    const Corpus& valid = corpora_.emplace_back(std::make_shared<PairsInFile>(file, index["valid"], vocabularies_));
    if (std::ssize(valid.references()) != valid.size()) throw file->damaged("references are missing");
  } catch (const nlohmann::json::exception& error) {
    throw file->damaged(error.what());
  }
}

}  // namespace nmt
