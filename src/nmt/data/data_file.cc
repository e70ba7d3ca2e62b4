#include "nmt/data/data_file.h"

#include <algorithm>
#include <limits>

#include "nmt/base/json.h"
#include "nmt/data/block_file.h"
#include "nmt/text/vocabulary_json.h"

namespace nmt {
namespace {

// Lengths and line numbers are verified at once, since batching reads them all. Words wait until they are used.
class MappedArrays final : public CorpusArrays {
 public:
  MappedArrays(std::shared_ptr<const BlockFile> file, const nlohmann::json& index, const Vocabularies& vocabularies)
      : file_(std::move(file)), vocabulary_sizes_{vocabularies.source.size(), vocabularies.target.size()} {
    const std::uint64_t pairs = whole_number(index.at("pairs"));
    if (pairs == 0 || pairs > std::numeric_limits<int>::max()) throw file_->damaged("it has no pairs, or too many");
    lines = file_->array<std::int64_t>(whole_number(index.at("lines")), pairs);
    file_->verify(std::as_bytes(lines));
    for (const int side : {0, 1}) {
      ends[side] = file_->array<std::int64_t>(whole_number(index.at("ends").at(side)), pairs);
      file_->verify(std::as_bytes(ends[side]));
      std::int64_t start = 0;
      for (const std::int64_t end : ends[side]) {
        if (end <= start || end - start > kMaxSentenceTokens) throw file_->damaged("a sentence is empty or too long");
        start = end;
      }
      words[side] = file_->array<WordId>(whole_number(index.at("words").at(side)), start);
    }
    index.at("references").get_to(references);
    index.at("fingerprint").get_to(fingerprint);
  }

  void check(std::span<const WordId> sentence, int side) const override {
    file_->verify(std::as_bytes(sentence));
    const auto [lowest, highest] = std::ranges::minmax(sentence);
    if (lowest < 0 || highest >= vocabulary_sizes_[side]) throw file_->damaged("a word is not in its vocabulary");
  }

 private:
  std::shared_ptr<const BlockFile> file_;
  std::array<int, 2> vocabulary_sizes_;
};

}  // namespace

DataFile::DataFile(const std::string& path) : path_(path) {
  const auto file = std::make_shared<const BlockFile>(path);
  const nlohmann::json& index = file->index();
  try {
    options_ = index.at("options").get<nlohmann::json::object_t>();
    vocabularies_ = read_vocabularies([&](const std::string& key) { return index.value(key, nlohmann::json()); }, path);
    corpora_.emplace_back(std::make_shared<MappedArrays>(file, index.at("train"), vocabularies_));
    if (!index.contains("valid")) return;
    const auto valid = std::make_shared<MappedArrays>(file, index["valid"], vocabularies_);
    if (valid->references.size() != valid->lines.size()) throw file->damaged("references are missing");
    corpora_.emplace_back(valid);
  } catch (const nlohmann::json::exception& error) {
    throw file->damaged(error.what());
  }
}

}  // namespace nmt
