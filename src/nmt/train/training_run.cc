#include "nmt/train/training_run.h"

#include <filesystem>

#include "kernels/host_memory.h"
#include "nmt/errors.h"
#include "nmt/train/trainer.h"

namespace nmt {
namespace {

void check_writable(const std::string& prefix) {
  const std::string path = prefix + "_checkpoint.safetensors";
  try {
    const AtomicFile probe(path);
    if (std::filesystem::is_directory(path)) throw Error("{} is a folder", path);
  } catch (const Error& error) {
    throw Error("-save_model: {}", error.what());
  }
}

// Fills `vocabularies` from the text, unless they come from a checkpoint.
TrainingData read_data(const TrainOptions& options, bool new_vocabularies, Vocabularies& vocabularies, Log& log) {
  Corpus train = new_vocabularies ? Corpus::read_with_new_vocabularies(options.train, options.corpus, vocabularies, log)
                                  : Corpus::read(options.train, options.corpus, vocabularies, log);
  TrainingData data{{std::move(train), options.batches, static_cast<std::uint64_t>(options.seed)}};
  if (!options.valid.source.empty()) {
    data.valid.emplace(Corpus::read(options.valid, options.corpus, vocabularies, log), options.batches, options.seed);
  }
  return data;
}

}  // namespace

void run_training(const TrainOptions& options, const nlohmann::json& stored_options, const Checkpoint* start,
                  kernels::Backend& backend, Log& log) try {
  check_writable(options.save_model);
  log.info("Back end: {}", backend.description());

  Vocabularies vocabularies = start != nullptr ? start->vocabularies() : Vocabularies{};
  const TrainingData data = read_data(options, start == nullptr, vocabularies, log);
  log.info("Vocabularies: source {}, target {}", with_commas(vocabularies.source.size()),
           with_commas(vocabularies.target.size()));
  log.info("Batches: {} for training, {} for validation", with_commas(data.train.size()),
           with_commas(data.valid ? data.valid->size() : 0));

  std::unique_ptr<Model> model;
  if (start != nullptr) {
    log.info("Loading {}", start->path());
    model = start->load_model(backend);
  } else {
    model = std::make_unique<Model>(backend, options.model, std::move(vocabularies));
    model->initialize(options.param_init, options.seed);
  }
  log.info("Parameters: {}", with_commas(model->weights().count()));

  Trainer trainer(options, stored_options, data, *model, log);
  if (start != nullptr && options.resume) {
    if (start->training().is_null()) {
      log.warning("{} holds no training state to -continue. A new run starts from its weights", start->path());
    } else {
      trainer.resume(*start);
    }
  }
  trainer.run();
} catch (const kernels::OutOfMemory& error) {
  throw Error("{}. Lower -max_batch_size, -max_tokens, -rnn_size or the vocabulary sizes", error.what());
}

}  // namespace nmt
