#include "nmt/serve/opennmt_protocol.h"

#include "nmt/text/word_features.h"
#include "nmt/translate/translation_json.h"

namespace nmt::opennmt {
namespace {

using nlohmann::json;

// The labels of `feats` go after any that each token has.
TextRequest request_of(const json& item) {
  if (!item.is_object() || !item.contains("src"))
    throw Error(R"(each item must be an object, such as {{"src": "Hello"}})");
  TextRequest request{text_of(item["src"], "src")};
  if (item.contains("terms")) request.terms = request_terms(item["terms"], /*is_html=*/false);
  const json feats = item.value("feats", json::array());
  if (!feats.is_array() || std::ssize(feats) > kMaxFeatures)
    throw Error("feats must be a list of up to {} labels", kMaxFeatures);
  constexpr std::size_t kMaxLabelBytes = 100;
  Texts labels;
  for (const json& label : feats) labels.push_back(text_of(label, "a label of feats"));
  std::erase(labels, "");
  if (join_words(std::vector<std::string_view>(labels.begin(), labels.end())).size() > kMaxLabelBytes)
    throw HttpError(413, "feats is past the limit of {} bytes", kMaxLabelBytes);
  if (!labels.empty()) request.text = with_labels(request.text, labels);
  return request;
}

ServedModel& model_of(const json& first, ServedModels& models, int first_id) {
  const json id = first.value("id", json(first_id));
  const auto last_id = first_id + std::ssize(models) - 1;
  if (!id.is_number_integer() || id < first_id || id > last_id)
    throw Error("id must be from {} to {}", first_id, last_id);
  return models[id.get<int>() - first_id];
}

json ranked(const TextTranslation& translation, bool with_attention) {
  json list = json::array();
  for (const TextHypothesis& hypothesis : translation.shown_hypotheses()) {
    json entry{{"src", translation.source.text},
               {"tgt", hypothesis.text},
               {"n_best", list.size() + 1},
               {"pred_score", hypothesis.score}};
    if (with_attention)
      entry.update({{"src_tokens", translation.source.tokens},
                    {"tgt_tokens", hypothesis.tokens},
                    {"attn", hypothesis.attention}});
    entry.update(json(notices_json(translation)));
    list.push_back(std::move(entry));
  }
  return list;
}

// OpenNMT-py has the count in `n_best`. A sentence with fewer hypotheses repeats its last.
json by_rank(const json& by_sentence, int n_best) {
  json ranks(n_best, json::array());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const json& list : by_sentence)
      ranks[rank].emplace_back(list[std::min(rank, list.size() - 1)])["n_best"] = n_best;
  }
  return ranks;
}

}  // namespace

TranslationJob translate(const json& body, ServedModels& models, const ServeOptions& options) {
  if (!body.is_array()) throw Error(R"(the body must be a JSON list, such as [{{"src": "Hello"}}])");
  TranslationJob job;
  std::vector<bool> with_attention;
  for (const json& item : body) {
    job.texts.push_back(request_of(item));
    with_attention.push_back(item.value("withAttn", json()) == true);
  }
  job.model = body.empty() ? &models[0] : &model_of(body[0], models, options.opennmt_py ? 0 : 1);
  job.style = {.with_attention = std::ranges::count(with_attention, true) > 0, .n_best = job.model->search().n_best};
  job.answer = [with_attention, transposes = options.opennmt_py,
                n_best = job.style.n_best](std::span<const TextTranslation> translations) {
    json by_sentence = json::array();
    for (const TextTranslation& translation : translations)
      by_sentence.push_back(ranked(translation, with_attention[by_sentence.size()]));
    return transposes ? by_rank(by_sentence, n_best) : by_sentence;
  };
  return job;
}

}  // namespace nmt::opennmt
