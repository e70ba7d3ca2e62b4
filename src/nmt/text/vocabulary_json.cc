#include "nmt/text/vocabulary_json.h"

#include <algorithm>

#include "nmt/base/base64.h"
#include "nmt/base/json.h"

namespace nmt {

nlohmann::json to_json(const Vocabularies& vocabularies) {
  nlohmann::json object{{"src_vocab", vocabularies.source.words()}, {"tgt_vocab", vocabularies.target.words()}};
  const auto add = [&](const char* key, const Segmenter& segmenter) {
    if (segmenter.subwords) object[key] = to_base64(segmenter.subwords->bytes());
  };
  add("src_subword_model", vocabularies.source_segmenter);
  add("tgt_subword_model", vocabularies.target_segmenter);
  return object;
}

Vocabularies read_vocabularies(const std::function<nlohmann::json(const std::string&)>& field,
                               const std::string& path) {
  const auto vocabulary = [&](const std::string& key) {
    const nlohmann::json words = field(key);
    if (!words.is_array() || !std::ranges::all_of(words, &nlohmann::json::is_string)) {
      throw Error("{}: its metadata has no list of words under {}", path, key);
    }
    try {
      return Vocabulary(words.get<std::vector<std::string>>());
    } catch (const Error& error) {
      throw Error("{}, {}: {}", path, key, error.what());
    }
  };
  const auto segmenter = [&](const std::string& key) -> Segmenter {
    const nlohmann::json text = field(key);
    if (text.is_null()) return {};
    std::optional<std::string> bytes = text.is_string() ? from_base64(text.get<std::string>()) : std::nullopt;
    if (!bytes) throw Error("{} is damaged: its {} is not base64", path, key);
    return {Subwords(std::move(*bytes), fmt::format("{}: its {}", path, key))};
  };
  return {vocabulary("src_vocab"), vocabulary("tgt_vocab"), segmenter("src_subword_model"),
          segmenter("tgt_subword_model")};
}

}  // namespace nmt
