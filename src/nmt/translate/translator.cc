#include "nmt/translate/translator.h"

namespace nmt {

Translator::Translator(const ModelFiles& files, DeviceOptions device, TranslationOptions options, Memory memory,
                       Log& log, profiler::Profiler* profiler)
    : source_language_(files.language(0)),
      attends_to_tokens_(files.attends_to_tokens()),
      backend_(open_backend(device, log)),
      in_turn_(backend_->traits().concurrency == 1 || !files.has_room_for_lanes(device, options, log)) {
  log.info("Back end: {}", backend_->description());
  options.in_turn = in_turn_;
  const auto reserve = [&](TextTranslator& translator) {
    memory == Memory::for_any_text ? translator.reserve_for_any_text(options) : translator.reserve_one_word(options);
  };
  models_ = files.load(device, *backend_, log, reserve);
  text_ = std::make_unique<TextTranslator>(models_, profiler);
  reserve(*text_);
}

}  // namespace nmt
