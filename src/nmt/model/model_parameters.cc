#include "nmt/model/model_parameters.h"

#include "nmt/base/errors.h"

namespace nmt {

ModelParameters::ModelParameters(const ModelOptions& options, int source_words, int target_words)
    : encoder(all.module("encoder", Stage::encoder), options, source_words),
      decoder(all.module("decoder", Stage::decoder), all.module("bridge", Stage::decoder), options, target_words),
      generator(all.module("generator", Stage::generator), target_words, options.rnn_size,
                options.share_decoder_embeddings ? decoder.embedding : nullptr) {
  constexpr std::int64_t kMaxParameters = 50'000'000'000;
  check_options(options);
  if (all.count() > kMaxParameters) {
    throw UsageError("a model of {} parameters is past the limit of {}. Lower -rnn_size or -layers", all.count(),
                     kMaxParameters);
  }
}

}  // namespace nmt
