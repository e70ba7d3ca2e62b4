#include "nmt/translate/translator.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "kernels/host_memory.h"
#include "nmt/base/errors.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
#include "nmt/document/glossary_file.h"
#include "nmt/search/target_subdict.h"
#include "nmt/text/joiners.h"
#include "nmt/text/marks.h"
#include "nmt/translate/html_requests.h"
#include "nmt/translate/model_names.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

// A sentence is cut into parts where it is longer than any of training, but within these bounds. The translation of the
// longest part still fits the default -max_sent_length.
constexpr int kShortestLimit = 40;
constexpr int kLongestPart = 150;
constexpr int kLengthAllowance = 10;

// A translation seldom has three times its source's tokens, unless the target's tokens are the shorter ones. Their mean
// lengths follow from Zipf's law.
double usual_length_ratio(const Vocabularies& vocabularies) {
  const auto mean_bytes = [](const Vocabulary& vocabulary) {
    double bytes = 1;
    double weights = 1;
    for (WordId id = kSpecialCount; id < vocabulary.size(); ++id) {
      const std::string& token = vocabulary.words()[id];
      bytes += static_cast<double>(token.size() - (token.starts_with(kSpaceMark) ? kSpaceMark.size() - 1 : 0)) / id;
      weights += 1.0 / id;
    }
    return bytes / weights;
  };
  return 3 * std::max(mean_bytes(vocabularies.source) / mean_bytes(vocabularies.target), 1.0);
}

void check_ensemble(const std::deque<Checkpoint>& files, Log& log) {
  const Checkpoint& first = files.at(0);
  for (const Checkpoint& other : files) {
    if (const std::string what = other.vocabularies().difference(first.vocabularies()); !what.empty())
      throw Error("{} and {} cannot be an ensemble: their {} differ", first.path(), other.path(), what);
    if (other.vocabularies().rules != first.vocabularies().rules)
      log.warning("{} and {} have different text rules. The ensemble reads text as the first does", first.path(),
                  other.path());
  }
}

std::optional<Shortlist> wanted_shortlist(const LoadOptions& options, const std::deque<Checkpoint>& files, Log& log) {
  if (!options.target_subdict.empty()) return read_target_subdict(options.target_subdict, files[0].vocabularies(), log);
  if (!options.shortlist) return std::nullopt;
  for (const Checkpoint& file : files) {
    if (std::optional<Shortlist> shortlist = file.read_shortlist()) return shortlist;
  }
  throw Error("-shortlist: {} has none. Add one with nmt-export -shortlist_src FILE -shortlist_tgt FILE",
              files[0].path());
}

PhraseTable phrases_for(const CallOptions& options, const Vocabularies& vocabularies, Log& log) {
  const char* idle = vocabularies.target_segmenter.subwords ? "a model with subwords has no need to write one"
                     : options.search.max_num_unks == 0     ? "-max_num_unks 0 allows none"
                                                            : nullptr;
  if (idle != nullptr && !options.lexical_constraints)
    log.warning("-phrase_table has no effect: it only replaces an <unk>, and {}. Give the file to -glossary", idle);
  return read_phrase_table(options.phrase_table, vocabularies.rules, log);
}

std::vector<Model*> pointers_to(const std::vector<std::unique_ptr<Model>>& models) {
  std::vector<Model*> pointers;
  for (const auto& model : models) pointers.push_back(model.get());
  return pointers;
}

kernels::OutOfMemory with_remedy(const kernels::OutOfMemory& error) {
  return kernels::OutOfMemory{
      fmt::format("{}. Lower -batch_size or -beam_size, or take a smaller -model", error.what())};
}

}  // namespace

Translator::Translator(LoadOptions options, Log& log) : options_(std::move(options)), log_(log) {
  if (options_.models.empty()) throw UsageError("a translator needs a model");
  for (std::string& name : options_.models) {
    name = find_model(name);
    const Checkpoint& file = files_.emplace_back(name);
    parameters_ += file.members() * ModelParameters(file.model_options(), file.vocabularies()).all.count();
    attends_to_tokens_ = attends_to_tokens_ && !file.model_options().shortens_source();
  }
  check_ensemble(files_, log);
  shortlist_ = wanted_shortlist(options_, files_, log);
  longest_source_ = files_[0].longest_source();
  has_own_placeholders_ = has_own_placeholders(vocabularies());
  usual_length_ratio_ = usual_length_ratio(vocabularies());
  languages_ = ModelLanguages(files_[0]);
  searches_ = read_tuned_searches(files_[0]);

  // Files in int8 need no fp32 copy if the device computes in int8.
  if (!std::exchange(options_.precision_is_set, true) && may_default_to_int8(options_.device) &&
      std::ranges::all_of(files_, &Checkpoint::is_int8))
    options_.device.precision = kernels::Precision::int8;
  device_ = options_.device;
  backend_ = open_backend(device_, log);
  log.info("Back end: {}", backend_->description());
}

const Vocabularies& Translator::vocabularies() const {
  return files_.empty() ? model().vocabularies() : files_[0].vocabularies();
}

void Translator::check(const CallOptions& options) const {
  for (const auto& [flag, is_set] : {std::pair("replace_unk", options.replace_unk),
                                     {"coverage_norm", options.search.coverage_norm > 0},
                                     {"output_attention", options.output_attention},
                                     {"output_alignment", options.output_alignment},
                                     {"save_attention", options.search.keeps_attention}}) {
    if (is_set && !attends_to_tokens_)
      throw UsageError("-{} needs an attention weight for each source word, which a pdbrnn model has not", flag);
  }
  if ((options.split_sentences == true || options.protects()) && vocabularies().has_features())
    throw UsageError(
        "-split_sentences and -protect take raw text, but a model with word features takes labelled tokens");
}

PreparedCall Translator::prepare(CallOptions options) {
  check(options);
  const Vocabularies& words = vocabularies();
  const std::optional<std::string> target = languages_.find_target(options.target_language);
  if (const auto tuned = searches_.find(languages_.has_tags() ? target.value_or("") : ""); tuned != searches_.end())
    tuned->second.apply_to(options);
  if (target) check_results(options.search);
  if (options.detokenize_output && words.feature_count(1) > 0 && !is_case_feature(words.features[1][0]) &&
      !std::exchange(has_warned_of_case_, true))
    log_.warning(
        "-detokenize_output restores no case, since the target's first feature has other labels than C, L, M, N and U");

  const bool is_plain = reads_plain_text(words) && !options.detokenize_output;
  PreparedCall call{
      .has_own_placeholders = has_own_placeholders_ && !options.protects(),
      .has_attention = attends_to_tokens_,
      .removes_loops = is_plain && options.max_length_ratio != 0 && options.search.min_sent_length == 1,
      .part_tokens = std::clamp(longest_source_ > 0 ? longest_source_ : kLongestPart, kShortestLimit, kLongestPart)};
  if (languages_.has_tags() && target) call.tags = {words.source.id(language_tag(*target))};
  options.search.max_length_ratio = options.max_length_ratio.value_or(is_plain ? usual_length_ratio_ : 0);
  options.search.length_allowance = options.max_length_ratio ? 0 : kLengthAllowance;
  if (options.split_sentences.value_or(is_plain)) {
    const std::string tag =
        options.source_language.empty() ? languages_.source_for(target.value_or("")) : options.source_language;
    call.splitter = splitter_.get(tag, [&] { return std::make_shared<SentenceSplitter>(tag); });
  }
  if (options.protects() || options.protect.value_or(is_plain))
    call.protection = protection_.get(options.protect_patterns,
                                      [&] { return std::make_shared<SpanFinder>(options.protect_patterns); });
  if (const std::string& path = options.terms_file(); !path.empty())
    call.glossary = glossary_.get(path, [&] { return std::make_shared<Glossary>(read_glossary(path, log_)); });
  if (options.replace_unk && !options.phrase_table.empty())
    call.phrases = phrases_.get(options.phrase_table,
                                [&] { return std::make_shared<PhraseTable>(phrases_for(options, words, log_)); });
  call.options = std::move(options);
  return call;
}

void Translator::require_target(const PreparedCall& call) const {
  if (languages_.has_tags() && call.tags.empty()) throw languages_.lack_of_target();
}

void Translator::forget_files() {
  glossary_ = {};
  phrases_ = {};
}

// Counts the weights, their packed copies and the search's buffers, and takes none of that memory.
double Translator::planned_bytes(bool one_batch_at_a_time, const std::function<void(TextTranslator&)>& reserve) const {
  const std::unique_ptr<kernels::Planner> planner = open_planner(device_);
  std::vector<std::unique_ptr<Model>> models;
  for (const Checkpoint& file : files_) {
    for (int member = 0; member < file.members(); ++member) {
      models.push_back(
          std::make_unique<Model>(*planner, file.model_options(), file.vocabularies(), kernels::Purpose::inference));
    }
  }
  models[0]->set_shortlist(shortlist_);
  TextTranslator planned(pointers_to(models), /*profiler=*/nullptr, one_batch_at_a_time);
  reserve(planned);
  return static_cast<double>(planner->planned_bytes());
}

// Every thread searches a batch of its own only if that takes at most half of the free memory.
bool Translator::has_room_for_lanes(const CallOptions& options) const try {
  require_memory(
      2 * planned_bytes(/*one_batch_at_a_time=*/false, [&](TextTranslator& text) { text.reserve_lanes(options); }));
  return true;
} catch (const kernels::OutOfMemory&) {
  log_.info("The threads share each batch, since memory is too short for a batch on each");
  return false;
}

void Translator::load(const PreparedCall& call, const MemoryPlan& plan, profiler::Profiler* profiler) try {
  const bool one_batch_at_a_time =
      options_.one_batch_at_a_time || backend_->traits().concurrency == 1 || !has_room_for_lanes(call.options);
  const auto reserve = [&](TextTranslator& text) {
    if (plan.covers_any_text) return text.reserve_for_any_text(call.options);
    if (plan.first_requests.empty() || call.options.html) return text.reserve_one_word(call);
    text.reserve(plan.first_requests, call, plan.first_references);
  };
  const double bytes = planned_bytes(one_batch_at_a_time, reserve);
  log_.info("Memory: {} planned for the model and its buffers",
            with_prefix(device_.traits().has_own_memory ? bytes : peak_after_taking(bytes), "B"));
  if (!device_.traits().has_own_memory || backend_->traits().takes_host_memory) require_memory(bytes, {}, &log_);

  for (const Checkpoint& file : files_) {
    for (int member = 0; member < file.members(); ++member)
      models_.push_back(file.load_model(*backend_, kernels::Purpose::inference, member));
    log_.info("Loaded {}{}. Vocabularies: source {}, target {}", file.path(),
              file.members() > 1 ? fmt::format(", an ensemble of {}", file.members()) : "",
              with_commas(file.vocabularies().source.size()), with_commas(file.vocabularies().target.size()));
  }
  files_.clear();
  models_.at(0)->set_shortlist(std::move(shortlist_));
  text_ = std::make_unique<TextTranslator>(pointers_to(models_), profiler, one_batch_at_a_time);
  // The first requests take their memory when they are translated, which is next.
  if (plan.first_requests.empty()) reserve(*text_);
} catch (const kernels::OutOfMemory& error) {
  throw with_remedy(error);
}

std::vector<TextTranslation> Translator::translate(std::vector<TextRequest> requests, const PreparedCall& call,
                                                   std::vector<std::string> references, const BatchHooks& hooks) try {
  if (!text_) throw std::logic_error("a translator's weights were not loaded");
  require_target(call);
  for (TextRequest& request : requests) {
    repair_utf8(request.text);
    repair_utf8(request.prefix);
  }
  for (std::string& reference : references) repair_utf8(reference);
  const std::optional<HtmlRequests> pages = call.options.html ? std::optional(HtmlRequests(requests)) : std::nullopt;
  std::vector<TextTranslation> translations =
      text_->translate(pages ? pages->texts() : requests, call, references, hooks);
  for (TextTranslation& translation : translations) add_final_notices(translation, call.options, longest_source_);
  if (pages) return pages->assemble(translations);
  return translations;
} catch (const kernels::OutOfMemory& error) {
  throw with_remedy(error);
}

}  // namespace nmt
