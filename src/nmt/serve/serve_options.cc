#include "nmt/serve/serve_options.h"

#include "nmt/base/errors.h"
#include "nmt/io/torch_names.h"
#include "nmt/unicode/language_names.h"

namespace nmt {

void declare(OptionTable& table, ServeOptions& options) {
  const auto is_tag = [](std::string_view text) { return !text.empty() && is_language_tag(text); };
  table.section("Models");
  table.add_paths(
      "model", options.models,
      "A checkpoint for each pair of languages. Required. A file in int8 makes that its default -precision.");
  table.add_list("src_lang", options.source_languages, "language tags such as en or pt-BR", is_tag,
                 "Each model's source language, in the place of the one that it was trained with.");
  table.add_list("tgt_lang", options.target_languages, "language tags such as en or pt-BR", is_tag,
                 "Each model's target language.");
  table.add_paths("glossary", options.glossaries,
                  "A glossary for each model, as nmt-translate reads it. /dev/null stands for none.");
  table.add("protect", options.translation.protect,
            "Copy URLs, tags and placeholders in plain text too, as in the format html.");
  table.add(
      "detokenize_output", options.translation.detokenize_output,
      "Undo OpenNMT's tokeniser in each translation: on OpenNMT's route, and on both for a model with word features.");

  table.section("Server");
  table.add_text(
      "host", options.host, "an address or a host name", [](std::string_view text) { return !text.empty(); },
      "Where to listen. 0.0.0.0 lets any machine connect.");
  table.add("port", options.port, {0, 65535}, "The port. 0 takes a free one, which the log names.");
  table.add_path("api_key_file", options.api_key_file,
                 "Translate only for clients that send a key from this file, which has one a line.");
  table.add("opennmt_py", options.opennmt_py,
            "Answer /translator/translate as OpenNMT-py does: by rank and then by sentence, with ids from 0.");
  table.add("max_body_bytes", options.max_body_bytes, {1, 64 << 20}, "A larger request gets the status 413.");
  table.add("max_text_chars", options.max_text_chars, {1, 1'000'000}, "So does one with more characters to translate.");
  table.add("max_queue", options.max_queue, {1, 1000}, "While so many requests wait, another gets the status 429.");
  declare_search(table, options.translation);
  declare(table, options.device);
}

void resolve_options(ServeOptions& options, OptionTable& table) {
  if (options.models.empty()) throw UsageError("-model is required");
  for (const char* name : {"src_lang", "tgt_lang", "glossary"}) {
    const std::size_t count = table.find(name).texts().size();
    if (count > 0 && count != options.models.size())
      throw UsageError("-{} needs one value for each -model, so {} and not {}", name, options.models.size(), count);
  }
  table.needs({"lexical_constraints"}, options.glossaries.empty(), "-phrase_table, and no -glossary");
  check_search(options.translation, table);
  warn_of_idle_options(options.device, options.device.gpuid > 0, table);
  for (std::string& model : options.models) model = resolve_torch_name(model, ".safetensors");
  options.takes_stored_precision = !table.find("precision").given;
}

}  // namespace nmt
