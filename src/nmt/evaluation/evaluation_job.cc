#include "nmt/evaluation/evaluation_job.h"

#include "nmt/base/errors.h"
#include "nmt/evaluation/evaluation_page.h"
#include "nmt/io/output_checks.h"
#include "nmt/io/output_stream.h"
#include "nmt/translate/output_form.h"
#include "nmt/translate/translator.h"
#include "nmt/unicode/language_names.h"

namespace nmt {
namespace {

void check_options(const EvaluationOptions& options, const OptionTable& table, const TestSet& given) {
  if (options.references.empty() && given.references.empty()) throw UsageError("-reference is required");
  if (options.systems.empty() && given.systems.empty() && options.models.empty())
    throw UsageError("name the translations to score after -reference FILE, or else a -model with its -src");
  table.needs({"model"}, !options.source.empty() || !given.sources.empty(), "-src");
  table.needs({"tgt_lang", "threads"}, !options.models.empty(), "-model");
  table.needs({"src"}, !options.models.empty() || !options.html.empty(), "-model or -html");
  table.needs({"train_tgt"}, !options.html.empty(), "-html");
  if (!options.html.empty()) check_writable("-html", options.html);
}

void read_files(const EvaluationOptions& options, TestSet& set, Log& log) {
  Texts paths = options.references;
  paths.insert(paths.end(), options.systems.begin(), options.systems.end());
  if (!options.source.empty()) paths.push_back(options.source);
  if (std::ranges::count(paths, "-") > 1) throw UsageError("only one of the files can be standard input (-)");
  if (paths.empty()) return;
  std::vector<NamedLines> files = read_aligned_files(paths, log);
  for (std::size_t i = 0; i < options.references.size() + options.systems.size(); ++i)
    (i < options.references.size() ? set.references : set.systems).push_back(std::move(files[i]));
  if (!options.source.empty()) set.sources = std::move(files.back().lines);
}

// Translates as nmt-translate would with no other flag.
class EvaluatedModel {
 public:
  EvaluatedModel(const EvaluationOptions& options, Log& log)
      : translator_(
            {.models = options.models, .device = {.precision = kernels::Precision::fp32, .threads = options.threads}},
            log),
        options_{.target_language = options.target_language} {
    const PreparedCall call = translator_.prepare(options_);
    translator_.require_target(call);
    translator_.load(call);
  }

  [[nodiscard]] NamedLines translate(const Texts& sources) {
    const PreparedCall call = translator_.prepare(options_);
    const OutputForm form(translator_.vocabularies(), call);
    NamedLines system{translator_.options().models[0]};
    for (const TextTranslation& translation : translator_.translate(requests_of(sources), call))
      system.lines.push_back(form.scored_translation(translation.best().text));
    return system;
  }

  // The attention is empty for a model that has no weight for each source token.
  [[nodiscard]] std::vector<TextTranslation> explain(const Texts& sources) {
    CallOptions options = options_;
    options.output_attention = translator_.prepare(options_).has_attention;
    return translator_.translate(requests_of(sources), translator_.prepare(options));
  }

 private:
  static std::vector<TextRequest> requests_of(const Texts& sources) {
    std::vector<TextRequest> requests;
    for (const std::string& text : sources) requests.push_back({.text = text, .number = std::ssize(requests) + 1});
    return requests;
  }

  Translator translator_;
  CallOptions options_;
};

}  // namespace

void declare(OptionTable& table, EvaluationOptions& options) {
  table.section("Texts");
  table.add_paths("reference", options.references,
                  "The reference translations. Any further files that follow are systems' translations, unless -system "
                  "names those: then they are further references.");
  table.add_paths("system", options.systems, "Each system's translations. The others are tested against the first.");
  table.add_path("src", options.source, "The sources, for the page and for -model.");
  declare(table, options.bleu_tokenize);
  table.add("word_list", options.word_list,
            "Count each line as one word in the word error rate. By default, the references tell.");
  table.section("A model");
  table.add_paths("model", options.models,
                  "Translate -src with this model or ensemble, as one more system. The page then shows its attention.");
  table.add_text("tgt_lang", options.target_language, "a language tag such as en or pt-BR", is_language_tag,
                 "The language to translate into, for a model that has several.");
  table.add("threads", options.threads, {0, kMaxThreads}, "Threads that translate. 0 chooses as nmt-translate does.");
  table.section("Outputs");
  table
      .add_path("html", options.html,
                "Write a page with the quality by length and by word frequency, and the worst lines.")
      .writes();
  table.add_path("train_tgt", options.train_target,
                 "Count the words' frequencies in this text, usually that of training, and not in the references.");
}

Evaluation run_evaluation(const EvaluationOptions& options, const OptionTable& table, TestSet given, Log& log) {
  check_options(options, table, given);
  TestSet& set = given;
  read_files(options, set, log);
  if (!set.sources.empty() && set.sources.size() != set.size())
    throw Error("there are {} sources, but {} has {} lines", set.sources.size(), set.references[0].name, set.size());
  PageExtras extras;
  if (!options.train_target.empty()) extras.counted = read_aligned_files({options.train_target}, log)[0];
  std::optional<EvaluatedModel> model;
  if (!options.models.empty()) {
    set.systems.push_back(model.emplace(options, log).translate(set.sources));
    extras.explain = [&](const Texts& sources) { return model->explain(sources); };
  }
  Evaluation evaluation = evaluate(set, options.bleu_tokenize, options.word_list, log);
  if (!options.html.empty()) write_file(options.html, evaluation_page(set, evaluation, extras));
  return evaluation;
}

}  // namespace nmt
