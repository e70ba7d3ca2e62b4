#include "nmt/nmt.h"

#include "nmt/base/errors.h"
#include "nmt/base/log_sinks.h"
#include "nmt/device/device.h"
#include "nmt/translate/model_loading.h"
#include "nmt/translate/text_translator.h"

namespace nmt {

struct __attribute__((visibility("hidden"))) TranslationModel::State {
  State(const std::string& path, DeviceOptions device) {
    const ModelFiles files({path}, log);
    files.adopt_stored_precision(device);
    backend = open_backend(device, log);
    in_turn = backend->traits().concurrency == 1 || !files.has_room_for_lanes(device, {}, log);
    models = files.load(device, *backend, log);
    translator = std::make_unique<TextTranslator>(models);
  }

  NullSink sink;
  Log log{sink};
  std::unique_ptr<kernels::Backend> backend;
  std::vector<std::unique_ptr<Model>> models;
  std::unique_ptr<TextTranslator> translator;
  bool in_turn = false;
};

TranslationModel::TranslationModel(const std::string& path, const LoadSettings& settings) {
  if (settings.threads < 0 || settings.threads > kMaxThreads) throw Error("threads must be from 0 to {}", kMaxThreads);
  if (settings.gpuid < 0) throw Error("gpuid must be 0 or more");
  state_ = std::make_unique<State>(
      path, DeviceOptions{.precision = kernels::Precision::fp32, .threads = settings.threads, .gpuid = settings.gpuid});
}

TranslationModel::~TranslationModel() = default;
TranslationModel::TranslationModel(TranslationModel&&) noexcept = default;
TranslationModel& TranslationModel::operator=(TranslationModel&&) noexcept = default;

std::vector<Translation> TranslationModel::translate(const std::vector<std::string>& sentences, int beam_size) {
  if (beam_size < 1 || beam_size > kMaxBeamSize) throw Error("beam_size must be from 1 to {}", kMaxBeamSize);
  const TranslationOptions options{
      .search = {.beam_size = beam_size}, .cuts_long_inputs = false, .in_turn = state_->in_turn};
  std::vector<Translation> translations;
  for (const TextTranslation& result : state_->translator->translate(sentences, options)) {
    translations.push_back({result.best().text, result.best().score});
  }
  return translations;
}

}  // namespace nmt
