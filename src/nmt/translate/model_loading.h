#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/checkpoint/checkpoint.h"
#include "nmt/device/device.h"
#include "nmt/translate/text_translator.h"

namespace nmt {

// The files of one model, or of the members of an ensemble, before their weights are loaded.
class ModelFiles {
 public:
  // Throws if their vocabularies differ, or if a shortlist is wanted and none of them has one.
  ModelFiles(const std::vector<std::string>& paths, Log& log, bool with_shortlist = false);

  [[nodiscard]] std::int64_t parameters() const;
  // Whether every model has an attention weight for each source token, which pdbrnn has not.
  [[nodiscard]] bool attends_to_tokens() const;
  // These three are the first model's. Side 0 is the source, whose language is empty without -src_lang in training.
  [[nodiscard]] const Vocabularies& vocabularies() const { return checkpoints_[0].vocabularies(); }
  [[nodiscard]] std::string language(int side) const;
  [[nodiscard]] int longest_source() const;

  void set_shortlist(Shortlist shortlist) { shortlist_ = std::move(shortlist); }

  // Makes the device compute in int8 if the files are stored so and it can, since then they need no fp32 copy.
  void adopt_stored_precision(DeviceOptions& device) const;

  // Whether every thread can search a batch of its own in half of the free memory. The log is told if not.
  [[nodiscard]] bool has_room_for_lanes(const DeviceOptions& device, const TranslationOptions& options, Log& log) const;

  // Throws if the host has no room for the models and for the work that `reserve` asks a translator to make room for.
  // `device` is what opened the back end.
  [[nodiscard]] std::vector<std::unique_ptr<Model>> load(
      const DeviceOptions& device, kernels::Backend& backend, Log& log,
      const std::function<void(TextTranslator&)>& reserve = {}) const;

 private:
  [[nodiscard]] double plan_device_bytes(const DeviceOptions& device,
                                         const std::function<void(TextTranslator&)>& reserve) const;

  std::deque<Checkpoint> checkpoints_;
  std::optional<Shortlist> shortlist_;
};

}  // namespace nmt
