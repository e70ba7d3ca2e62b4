#include "nmt/serve/serve_options.h"

#include <numeric>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/http/origin_policy.h"
#include "nmt/translate/model_names.h"
#include "nmt/unicode/language_names.h"

namespace nmt {

std::vector<int> ServeOptions::ids() const {
  std::vector<int> places(load.models.size());
  std::iota(places.begin(), places.end(), opennmt_py ? 0 : 1);
  return model_ids.empty() ? places : model_ids;
}

void declare(OptionTable& table, ServeOptions& options) {
  const auto is_tag = [](std::string_view text) { return !text.empty() && is_language_tag(text); };
  table.section("Models");
  table.add_paths("model", options.load.models,
                  "A checkpoint for each pair of languages. Required. A run's prefix finds its best checkpoint, or "
                  "else its latest.");
  table.add_list("src_lang", options.source_languages, "language tags such as en or pt-BR", is_tag,
                 "Each model's source language, in the place of the one that it was trained with.");
  table.add_list("tgt_lang", options.target_languages, "language tags such as en or pt-BR", is_tag,
                 "Each model's target language. Without it, a model of several languages offers them all.");
  table.add_paths("glossary", options.glossaries,
                  "A glossary for each model, as nmt-translate reads it. /dev/null stands for none.");
  table.add("model_ids", options.model_ids, {0},
            "Each model's id on OpenNMT's route. The default is its place in -model.");
  declare_plain_text(table, options.call);
  table.add(
      "detokenize_output", options.call.detokenize_output,
      "Undo OpenNMT's tokeniser in each translation: on OpenNMT's route, and on both for a model with word features.");

  table.section("Server");
  table.add_text(
      "host", options.host, "an address or a host name", [](std::string_view text) { return !text.empty(); },
      "Where to listen. 0.0.0.0 lets any machine connect.");
  table.add("port", options.port, {0, 65535}, "The port. 0 takes a free one, which the log names.");
  table.add_list("allow_origin", options.allowed_origins, "origins such as https://example.org, or *", is_origin,
                 "Let the web pages of these origins use the server. On loopback it also goes by their hosts' names, "
                 "as it must behind a proxy.");
  table.add_path("api_key_file", options.api_key_file,
                 "Translate only for clients that send a key from this file, which has one a line.");
  table.add("opennmt_py", options.opennmt_py,
            "Answer /translator/translate as OpenNMT-py does: by rank and then by sentence, with ids from 0.");
  table.add("max_body_bytes", options.max_body_bytes, {1, 64 << 20}, "A larger request gets the status 413.");
  table.add("max_text_chars", options.max_text_chars, {1, 1'000'000}, "So does one with more characters to translate.");
  table.add("max_queue", options.max_queue, {1, 1000}, "While so many requests wait, another gets the status 429.");
  declare_search(table, options.call);
  declare(table, options.load);
}

void resolve_options(ServeOptions& options, OptionTable& table) {
  if (options.load.models.empty()) throw UsageError("-model is required");
  for (const char* name : {"src_lang", "tgt_lang", "glossary", "model_ids"}) {
    const std::size_t count = table.find(name).texts().size();
    if (count > 0 && count != options.load.models.size())
      throw UsageError("-{} needs one value for each -model, so {} and not {}", name, options.load.models.size(),
                       count);
  }
  if (std::set(options.model_ids.begin(), options.model_ids.end()).size() < options.model_ids.size())
    throw UsageError("-model_ids names one id twice");
  table.needs({"lexical_constraints"}, options.glossaries.empty(), "-phrase_table, and no -glossary");
  check_search(options.call, table);
  check_options(options.load, table);
  for (std::string& model : options.load.models) model = find_model(model);
}

}  // namespace nmt
