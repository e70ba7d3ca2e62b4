#include <memory>

#include "nmt/base/json.h"
#include "nmt/profile/record.h"
#include "nmt/python/bindings.h"
#include "nmt/translate/translation_json.h"
#include "nmt/translate/translator.h"
#include "nmt/unicode/normalisation.h"

namespace nmt::python {
namespace {

using TermPairs = std::vector<std::pair<std::string, std::string>>;

Glossary glossary_of(const TermPairs& pairs) try {
  std::vector<Term> terms;
  for (const auto& [source, target] : pairs) repair_utf8(terms.emplace_back(Term{source, target}).target);
  return Glossary(terms);
} catch (const Error& error) {
  throw UsageError("glossary: {}", error.what());
}

// Python's side lets one thread at a time use a translator.
class PythonTranslator {
 public:
  PythonTranslator(const Flags& flags, const TermPairs& terms, nb::object logger, bool profiles)
      : logger_(std::move(logger)), profiler_(profiles ? std::make_unique<profiler::Profiler>() : nullptr) {
    const TranslatorFlags given(named_flags(flags));
    const nb::gil_scoped_release unlocked;
    log_.warnings(given.table.warnings());
    terms_ = glossary_of(terms);
    translator_ = std::make_unique<Translator>(given.load, log_);
    call_ = translator_->prepare(given.call);
    translator_->load(call_, {}, profiler_.get());
  }

  // Sets the options of the translations that follow. Those of loading are among the flags too, and are passed over.
  void configure(const Flags& flags, const TermPairs& terms) {
    const TranslatorFlags given(named_flags(flags));
    const nb::gil_scoped_release unlocked;
    translator_->forget_files();
    call_ = translator_->prepare(given.call);
    terms_ = glossary_of(terms);
  }

  // The number of each text decides its samples, as that of a line does in nmt-translate.
  std::string translate(Texts texts, Texts prefixes, std::int64_t first_number, nb::handle poll) {
    const nb::gil_scoped_release unlocked;
    std::vector<TextRequest> requests;
    for (std::string& text : texts)
      requests.push_back(
          {std::move(text), std::move(prefixes.at(requests.size())), terms_, first_number + std::ssize(requests)});
    return run("translate", std::move(requests), call_, {}, poll);
  }

  std::string score(Texts sources, Texts targets, std::int64_t first_number, nb::handle poll) {
    const nb::gil_scoped_release unlocked;
    std::vector<TextRequest> requests;
    for (std::string& text : sources)
      requests.push_back({.text = std::move(text), .number = first_number + std::ssize(requests)});
    const PreparedCall call = translator_->prepare(
        {.batch_size = call_.options.batch_size, .score_only = true, .target_language = call_.options.target_language});
    return run("score", std::move(requests), call, std::move(targets), poll);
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

  std::string run(std::string_view node, std::vector<TextRequest> requests, const PreparedCall& call, Texts references,
                  nb::handle poll) {
    const BatchHooks hooks{.poll = [poll] {
      const nb::gil_scoped_acquire gil;
      poll();
    }};
    if (profiler_) profiler_->reset();
    const Reporting reporting(translator_->backend(), profiler_.get());
    nlohmann::ordered_json results = nlohmann::ordered_json::array();
    {
      const profiler::Scope scope(profiler_.get(), node);
      for (const TextTranslation& translation :
           translator_->translate(std::move(requests), call, std::move(references), hooks))
        results.push_back(to_json(translation, call.options, call.options.score_only));
    }
    if (profiler_) tree_ = profiler_->tree();
    return results.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
  }

  nb::object logger_;
  PythonSink sink_{logger_};
  Log log_{sink_};
  std::unique_ptr<profiler::Profiler> profiler_;
  std::unique_ptr<Translator> translator_;
  PreparedCall call_;
  Glossary terms_;
  profiler::Node tree_;
};

}  // namespace

void bind_translation(nb::module_& module) {
  nb::class_<PythonTranslator>(module, "Translator")
      .def(nb::init<const Flags&, const TermPairs&, nb::object, bool>())
      .def("configure", &PythonTranslator::configure)
      .def("translate", &PythonTranslator::translate)
      .def("score", &PythonTranslator::score)
      .def("take_tree", &PythonTranslator::take_tree);
  module.def("describe_translator_flags",
             [] { return describe_flags(TranslatorFlags(TranslatorFlags::Named()).table); });
  module.def("describe_load_flags", [] {
    LoadOptions options;
    OptionTable table;
    declare(table, options);
    return describe_flags(table);
  });
}

}  // namespace nmt::python
