#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/checkpoint/checkpoint.h"
#include "nmt/translate/model_languages.h"
#include "nmt/translate/text_translator.h"
#include "nmt/translate/tuned_search.h"

namespace nmt {

// What a front end knows of the work to come. With none of it, memory is planned for the weights alone.
struct MemoryPlan {
  bool covers_any_text = false;  // All the memory is taken at once, so that no later call can run out.
  std::span<const TextRequest> first_requests;
  std::span<const std::string> first_references;
};

// A model or an ensemble on a back end of its own, behind nmt-translate, nmt-serve, Python and nmt.h alike:
//
//   Translator translator(load_options, log);
//   const PreparedCall call = translator.prepare(call_options);
//   translator.load(call);
//   translations = translator.translate(requests, call);
//
// The weights come last, so that a mistake shows at once, and so that the first input can size the memory. Once they
// are loaded, one thread may prepare calls while another translates.
class Translator {
 public:
  // Opens the files and the back end. The log must outlive the translator.
  Translator(LoadOptions options, Log& log);

  // Checks the options against the models, and gives them their tools. A tool is built, or its file read, only if it
  // was last asked for with other settings.
  [[nodiscard]] PreparedCall prepare(CallOptions options);
  // Throws if the model has several target languages, and the call names none. Such a call can still load the weights.
  void require_target(const PreparedCall& call) const;
  // Makes the next call read its glossary and its phrase table afresh.
  void forget_files();

  // Loads the weights, if the host has room for them and for the plan's calls. A profiler must outlive the translator.
  void load(const PreparedCall& call, const MemoryPlan& plan = {}, profiler::Profiler* profiler = nullptr);

  // Does as TextTranslator::translate, for any bytes, and gives each translation all its notices.
  [[nodiscard]] std::vector<TextTranslation> translate(std::vector<TextRequest> requests, const PreparedCall& call,
                                                       std::vector<std::string> references = {},
                                                       const BatchHooks& hooks = {});

  // Returns the options with the files that were found and the precision that was chosen.
  [[nodiscard]] const LoadOptions& options() const { return options_; }
  [[nodiscard]] kernels::Backend& backend() const { return *backend_; }
  [[nodiscard]] std::int64_t parameters() const { return parameters_; }
  // These three are the first model's.
  [[nodiscard]] const Model& model() const { return *models_.at(0); }
  [[nodiscard]] const Vocabularies& vocabularies() const;
  [[nodiscard]] const ModelLanguages& languages() const { return languages_; }

 private:
  // The tool that was last built, with the settings that it was built from.
  template <class Settings, class Tool>
  struct LastBuilt {
    template <class Build>
    std::shared_ptr<const Tool> get(const Settings& wanted, const Build& build) {
      if (!tool || settings != wanted) tool = build();
      settings = wanted;
      return tool;
    }

    Settings settings;
    std::shared_ptr<const Tool> tool;
  };

  void check(const CallOptions& options) const;
  [[nodiscard]] double planned_bytes(bool one_batch_at_a_time,
                                     const std::function<void(TextTranslator&)>& reserve) const;
  [[nodiscard]] bool has_room_for_lanes(const CallOptions& options) const;

  LoadOptions options_;
  Log& log_;
  std::deque<Checkpoint> files_;  // `load` closes the files, and hands the shortlist to the first model.
  std::optional<Shortlist> shortlist_;
  ModelLanguages languages_;
  TunedSearches searches_;
  std::int64_t parameters_ = 0;
  int longest_source_ = 0;
  double usual_length_ratio_ = 0;
  bool has_own_placeholders_ = false;
  bool attends_to_tokens_ = true;  // Every model has an attention weight for each source token.

  LastBuilt<std::string, SentenceSplitter> splitter_;
  LastBuilt<Texts, SpanFinder> protection_;
  LastBuilt<std::string, Glossary> glossary_;
  LastBuilt<std::string, PhraseTable> phrases_;
  bool has_warned_of_case_ = false;

  DeviceOptions device_;  // This copy follows a fallback to the CPU.
  std::unique_ptr<kernels::Backend> backend_;
  std::vector<std::unique_ptr<Model>> models_;
  std::unique_ptr<TextTranslator> text_;
};

}  // namespace nmt
