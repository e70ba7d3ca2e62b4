#include "nmt/serve/opennmt_protocol.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <set>
#include <utility>

#include "nmt/text/word_features.h"
#include "nmt/translate/translation_json.h"
#include "nmt/unicode/language_names.h"

namespace nmt::opennmt {
namespace {

using nlohmann::json;

// The labels of `feats` go after any that each token has.
TextRequest request_of(const json& item, TextLimits& limits) {
  if (!item.is_object() || !item.contains("src"))
    throw Error(R"(each item must be an object, such as {{"src": "Hello"}})");
  TextRequest request{limits.admit(text_of(item["src"], "src"))};
  if (item.contains("terms")) request.terms = request_terms(item["terms"]);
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

ServedModel& model_of(const json& first, ServedModels& models, const std::vector<int>& ids) {
  const auto found = std::ranges::find(ids, first.value("id", json(ids[0])), [](int id) { return json(id); });
  if (found == ids.end()) throw Error("id must be one of {}", fmt::join(ids, ", "));
  const std::string target = first.contains("tgt_lang") ? text_of(first["tgt_lang"], "tgt_lang") : "";
  ServedModel* chosen = nullptr;
  std::set<std::string> targets;
  for (ServedModel& model : models) {
    if (std::cmp_not_equal(model.index(), found - ids.begin())) continue;
    targets.insert(model.target_language());
    if (chosen == nullptr ||
        language_match(target, model.target_language()) > language_match(target, chosen->target_language()))
      chosen = &model;
  }
  if (targets.size() == 1 || (!target.empty() && language_match(target, chosen->target_language()) > 0)) return *chosen;
  throw Error("this model has several target languages, so tgt_lang must be one of {}", fmt::join(targets, ", "));
}

json ranked(const TextTranslation& translation, bool with_attention) {
  json list = json::array();
  for (const TextHypothesis& hypothesis : translation.shown_hypotheses()) {
    json entry{{"src", translation.source.text},
               {"tgt", hypothesis.text},
               {"n_best", list.size() + 1},
               {"pred_score", hypothesis.score},
               {"confidence", shown_confidence(hypothesis)}};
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
  TextLimits limits(options);
  std::vector<bool> with_attention;
  for (const json& item : body) {
    job.texts.push_back(request_of(item, limits));
    with_attention.push_back(item.value("withAttn", json()) == true);
  }
  job.route.first = body.empty() ? &models[0] : &model_of(body[0], models, options.ids());
  for (const json& item : body) {
    if (item.value("tgt_lang", json()) != body[0].value("tgt_lang", json()) && item.contains("tgt_lang"))
      throw Error("the items of a request must have the same tgt_lang");
  }
  job.style = {.with_attention = std::ranges::count(with_attention, true) > 0,
               .n_best = job.route.first->search().n_best};
  job.answer = [with_attention, transposes = options.opennmt_py,
                n_best = job.style.n_best](std::span<const TextTranslation> translations) {
    json by_sentence = json::array();
    for (const TextTranslation& translation : translations)
      by_sentence.push_back(ranked(translation, with_attention[by_sentence.size()]));
    return transposes ? by_rank(by_sentence, n_best) : by_sentence;
  };
  return job;
}

// The route needs no key, so it names each file without its folder.
json describe(const ServedModels& models, const ServeOptions& options) {
  json list = json::array();
  for (const ServedModel& model : models) {
    if (model.index() < list.size()) continue;
    list.push_back({{"model_id", options.ids()[list.size()]},
                    {"opt", {{"beam_size", model.search().beam_size}, {"n_best", model.search().n_best}}},
                    {"models", {std::filesystem::path(model.file()).filename().string()}},
                    {"loaded", true},
                    {"timeout", -1}});
  }
  return list;
}

}  // namespace nmt::opennmt
