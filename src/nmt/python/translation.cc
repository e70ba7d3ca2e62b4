#include <memory>

#include "nmt/base/json.h"
#include "nmt/io/torch_names.h"
#include "nmt/profile/record.h"
#include "nmt/python/bindings.h"
#include "nmt/translate/translation_json.h"
#include "nmt/translate/translator.h"

namespace nmt::python {
namespace {

struct TranslateFlags {
  TranslateFlags() {
    declare_output(table, options);
    declare_documents(table, options);
    declare_search(table, options);
  }

  TranslatorOptions options;
  OptionTable table;
};

struct LoadFlags : TranslateFlags {
  explicit LoadFlags(const NamedFlags& flags = {}) {
    table.add_paths("model", models, "");
    declare(table, device);
    for (const auto& [name, values] : flags) table.give(name, values);
    resolve_translator_options(options, table);
  }

  Texts models;
  DeviceOptions device{.precision = kernels::Precision::fp32};
};

Texts repaired(Texts texts) {
  for (std::string& text : texts) repair_utf8(text);
  return texts;
}

Glossary glossary_of(const std::vector<std::pair<std::string, std::string>>& pairs) try {
  std::vector<Term> terms;
  for (const auto& [source, target] : pairs) terms.push_back({source, repaired({target})[0]});
  return Glossary(std::move(terms));
} catch (const Error& error) {
  throw UsageError("glossary: {}", error.what());
}

// Python's side lets one thread at a time use it.
class PythonTranslator {
 public:
  PythonTranslator(const Flags& flags, nb::handle logger, bool profiles)
      : profiler_(profiles ? std::make_unique<profiler::Profiler>() : nullptr) {
    const NamedFlags named = named_flags(flags);
    const nb::gil_scoped_release unlocked;
    PythonSink sink(logger);
    Log log(sink);
    LoadFlags given(named);
    if (given.models.empty()) throw UsageError("a Translator needs a model");
    for (std::string& model : given.models) model = resolve_torch_name(model, ".safetensors");
    warn_of_idle_options(given.device, given.device.gpuid > 0, given.table);
    log.warnings(given.table.warnings());

    ModelFiles files(given.models, log, given.options.search.uses_shortlist);
    if (!given.table.find("precision").given) files.adopt_stored_precision(given.device);
    load_target_subdict(given.options, files, log);
    uses_shortlist_ = given.options.search.uses_shortlist;
    translator_ = std::make_unique<Translator>(files, given.device, given.options, Translator::Memory::on_demand, log,
                                               profiler_.get());
  }

  // Sets the options of the translations that follow. Those of loading are among the flags too, and are passed over.
  void configure(const Flags& flags, const std::vector<std::pair<std::string, std::string>>& terms, nb::handle logger) {
    const NamedFlags named = named_flags(flags);
    const nb::gil_scoped_release unlocked;
    PythonSink sink(logger);
    Log log(sink);
    LoadFlags given(named);
    check_attention_options(translator_->attends_to_tokens(), given.table);
    load_text_tools(given.options, translator_->vocabularies(), translator_->source_language(), log);
    terms_ = glossary_of(terms);
    options_ = std::move(given.options);
    options_.search.uses_shortlist = uses_shortlist_;
    options_.in_turn = translator_->runs_in_turn();
  }

  // The number of each text decides its samples, as that of a line does in nmt-translate.
  std::string translate(Texts texts, Texts prefixes, std::int64_t first_number, nb::handle poll) {
    const nb::gil_scoped_release unlocked;
    prefixes = repaired(std::move(prefixes));
    std::vector<TextRequest> requests;
    for (std::string& text : repaired(std::move(texts)))
      requests.push_back(
          {std::move(text), std::move(prefixes.at(requests.size())), terms_, first_number + std::ssize(requests)});
    return run("translate", requests, options_, {}, poll);
  }

  std::string score(Texts sources, Texts targets, std::int64_t first_number, nb::handle poll) {
    const nb::gil_scoped_release unlocked;
    TranslatorOptions options;
    options.batch_size = options_.batch_size;
    options.score_only = true;
    std::vector<TextRequest> requests;
    for (std::string& text : repaired(std::move(sources)))
      requests.push_back({.text = std::move(text), .number = first_number + std::ssize(requests)});
    return run("score", requests, options, repaired(std::move(targets)), poll);
  }

  // Returns the scopes of the last call.
  std::string take_tree() { return dump_json(to_json(std::exchange(tree_, {}))); }

 private:
  // Makes a back end report to a profiler for its own lifetime, and so from the thread of this call.
  class Reporting {
   public:
    Reporting(kernels::Backend& backend, profiler::Profiler* profiler) : backend_(backend) {
      backend.set_profiler(profiler);
    }
    ~Reporting() { backend_.set_profiler(nullptr); }
    Reporting(const Reporting&) = delete;
    Reporting& operator=(const Reporting&) = delete;

   private:
    kernels::Backend& backend_;
  };

  std::string run(std::string_view node, const std::vector<TextRequest>& requests, const TranslatorOptions& options,
                  const Texts& references, nb::handle poll) {
    const BatchHooks hooks{.poll = [poll] {
      const nb::gil_scoped_acquire gil;
      poll();
    }};
    if (profiler_) profiler_->reset();
    const Reporting reporting(translator_->backend(), profiler_.get());
    nlohmann::ordered_json results = nlohmann::ordered_json::array();
    {
      const profiler::Scope scope(profiler_.get(), node);
      for (const TextTranslation& translation : translator_->text().translate(requests, options, references, hooks))
        results.push_back(to_json(translation, options, options.score_only));
    }
    if (profiler_) tree_ = profiler_->tree();
    return results.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
  }

  std::unique_ptr<profiler::Profiler> profiler_;
  std::unique_ptr<Translator> translator_;
  bool uses_shortlist_ = false;
  TranslatorOptions options_;
  Glossary terms_;
  profiler::Node tree_;
};

}  // namespace

void bind_translation(nb::module_& module) {
  nb::class_<PythonTranslator>(module, "Translator")
      .def(nb::init<const Flags&, nb::handle, bool>())
      .def("configure", &PythonTranslator::configure)
      .def("translate", &PythonTranslator::translate)
      .def("score", &PythonTranslator::score)
      .def("take_tree", &PythonTranslator::take_tree);
  module.def("describe_translate_flags", [] { return describe_flags(TranslateFlags().table); });
  module.def("describe_load_flags", [] { return describe_flags(LoadFlags().table); });
}

}  // namespace nmt::python
