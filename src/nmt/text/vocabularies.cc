#include "nmt/text/vocabularies.h"

#include <algorithm>

#include "nmt/base/base64.h"
#include "nmt/base/json.h"
#include "nmt/base/numbers.h"
#include "nmt/text/word_features.h"

namespace nmt {
namespace {

std::string word_list(const Vocabulary& vocabulary) {
  std::string text = "[";
  for (const std::string& word : vocabulary.words()) (text += dump_json(word)) += ',';
  text.back() = ']';
  return text;
}

void append_stored_word(const std::string& word, WordId id, Vocabulary& vocabulary) {
  if (id < kSpecialCount) {
    if (word != kSpecialWords.at(id)) throw Error("a vocabulary must start with <blank>, <unk>, <s> and </s>");
    return;
  }
  if (id >= kMaxVocabulary) throw Error("the vocabulary is past the limit of {} words", kMaxVocabulary);
  if (word.empty() || word.find_first_of(" \n") != std::string::npos)
    throw Error("the vocabulary's word with id {} is empty or holds a space", id);
  if (vocabulary.add(word) != id) throw Error("the vocabulary repeats '{}' at id {}", word, id);
}

Vocabulary parse_word_list(const std::string& text) {
  Vocabulary vocabulary;
  WordId words = 0;
  const auto take_word = [&](int depth, nlohmann::json::parse_event_t event, nlohmann::json& value) {
    using Event = nlohmann::json::parse_event_t;
    if (depth == 0 && (event == Event::array_start || event == Event::array_end)) return true;
    if (depth != 1 || !value.is_string()) throw Error("it is not a list of words");
    append_stored_word(value.get_ref<const std::string&>(), words++, vocabulary);
    return false;
  };
  if (text.empty()) throw Error("its metadata has no list of words under that key");
  std::ignore = nlohmann::json::parse(text, take_word);
  if (words < kSpecialCount) throw Error("a vocabulary must start with <blank>, <unk>, <s> and </s>");
  return vocabulary;
}

std::string feature_key(int side, int feature) {
  return fmt::format("{}_feature_{}_vocab", side == 0 ? "src" : "tgt", feature + 1);
}

std::optional<Vocabulary> parse_labels(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(parse_word_list(text));
}

Segmenter parse_segmenter(const std::string& text) {
  const nlohmann::json value = text.empty() ? nlohmann::json() : parse_json(text, "it");
  if (value.is_null()) return {};
  std::optional<std::string> bytes = value.is_string() ? from_base64(value.get<std::string>()) : std::nullopt;
  if (!bytes) throw Error("it is damaged, since it is not base64");
  return {Subwords(std::move(*bytes), "it")};
}

// A word list has the symbols of each side that it spells, and null for one that it does not.
void parse_word_list_sides(const std::string& text, Vocabularies& vocabularies) {
  if (text.empty()) return;
  const nlohmann::json sides = parse_json(text, "it");
  vocabularies.is_word_list = true;
  for (const int side : {0, 1}) {
    if (sides.at(side).is_null()) continue;
    (side == 0 ? vocabularies.source_segmenter : vocabularies.target_segmenter).speller =
        Speller{sides.at(side).get<decltype(Speller::symbols)>()};
  }
}

TextRules parse_rules(const std::string& text) {
  const std::uint64_t version = text.empty() ? 1 : whole_number(parse_json(text, "it"));
  if (version < 1 || version > static_cast<std::uint64_t>(TextRules::latest)) {
    throw NewerFormat("it is {}, but this release knows the rules up to {}. Upgrade nmt", version,
                      static_cast<int>(TextRules::latest));
  }
  return static_cast<TextRules>(version);
}

void add_words(const Vocabulary& from, Vocabulary& to) {
  for (const std::string& word : std::span(from.words()).subspan(kSpecialCount)) to.add(word);
}

}  // namespace

std::vector<int> Vocabularies::sizes(int side) const {
  std::vector<int> all{words(side).size()};
  for (const Vocabulary& labels : features.at(side)) all.push_back(labels.size());
  return all;
}

bool Vocabularies::has_features_of(const Vocabularies& other) const {
  const auto agree = [&](int side) {
    return std::ranges::equal(features.at(side), other.features.at(side), {}, &Vocabulary::words, &Vocabulary::words);
  };
  return agree(0) && agree(1) && (feature_count(1) == 0 || shifts_labels == other.shifts_labels);
}

std::string Vocabularies::difference(const Vocabularies& other) const {
  if (source.words() != other.source.words()) return "source vocabularies";
  if (target.words() != other.target.words()) return "target vocabularies";
  if (!has_features_of(other)) return "word features";
  return source_segmenter == other.source_segmenter && target_segmenter == other.target_segmenter ? ""
                                                                                                  : "subword models";
}

Vocabularies with_words_of(Vocabularies first, const Vocabularies& second) {
  add_words(second.source, first.source);
  add_words(second.target, first.target);
  if (std::max(first.source.size(), first.target.size()) > kMaxVocabulary)
    throw Error("-update_vocab merge would pass the limit of {} words", with_commas(kMaxVocabulary));
  return first;
}

std::map<std::string, std::string> to_json_fields(const Vocabularies& vocabularies) {
  std::map<std::string, std::string> fields{{"text_rules", std::to_string(static_cast<int>(vocabularies.rules))}};
  for (const int side : {0, 1}) {
    const std::string name = side == 0 ? "src" : "tgt";
    fields[name + "_vocab"] = word_list(vocabularies.words(side));
    if (const std::optional<Subwords>& subwords = vocabularies.segmenter(side).subwords)
      fields[name + "_subword_model"] = dump_json(to_base64(subwords->bytes()));
    for (int feature = 0; feature < vocabularies.feature_count(side); ++feature)
      fields[feature_key(side, feature)] = word_list(vocabularies.features.at(side)[feature]);
  }
  if (vocabularies.is_word_list) {
    nlohmann::json sides = nlohmann::json::array();
    for (const int side : {0, 1}) {
      const std::optional<Speller>& speller = vocabularies.segmenter(side).speller;
      sides.push_back(speller ? nlohmann::json(speller->symbols) : nlohmann::json());
    }
    fields["word_list"] = dump_json(sides);
  }
  if (vocabularies.feature_count(1) > 0) fields["time_shift_feature"] = dump_json(vocabularies.shifts_labels);
  return fields;
}

Vocabularies from_json_fields(const std::function<std::string(const std::string&)>& field, const std::string& path) {
  const auto read = [&](const std::string& key, const auto& parse) {
    try {
      return parse(field(key));
    } catch (const NewerFormat& error) {
      throw NewerFormat("{}, {}: {}", path, key, error.what());
    } catch (const Error& error) {
      throw Error("{}, {}: {}", path, key, error.what());
    } catch (const nlohmann::json::exception& error) {
      throw Error("{} is damaged: its {} cannot be read: {}", path, key, error.what());
    }
  };
  const TextRules rules = read("text_rules", parse_rules);
  Vocabularies all{read("src_vocab", parse_word_list), read("tgt_vocab", parse_word_list),
                   read("src_subword_model", parse_segmenter), read("tgt_subword_model", parse_segmenter), rules};
  for (const int side : {0, 1}) {
    while (std::optional<Vocabulary> labels = read(feature_key(side, all.feature_count(side)), parse_labels)) {
      all.features.at(side).push_back(std::move(*labels));
      if (all.feature_count(side) > kMaxFeatures)
        throw Error("{} is past the limit of {} features", path, kMaxFeatures);
    }
  }
  if (all.has_features() && rules < TextRules::v3) throw Error("{} has word features, which need text_rules 3", path);
  read("word_list", [&](const std::string& text) { parse_word_list_sides(text, all); });
  all.shifts_labels = read("time_shift_feature",
                           [](const std::string& text) { return text.empty() || parse_json(text, "it").get<bool>(); });
  return all;
}

}  // namespace nmt
