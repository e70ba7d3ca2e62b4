#include "nmt/model/model_parameters.h"

#include "nmt/base/errors.h"

namespace nmt {

ModelParameters::ModelParameters(const ModelOptions& given, const VocabularySizes& sizes)
    : options(given.fitted_to(sizes)),
      encoder(all.module("encoder", Stage::encoder), options, sizes.source),
      decoder(all.module("decoder", Stage::decoder), all.module("bridge", Stage::decoder), options, sizes.target),
      generator(all.module("generator", Stage::generator), sizes.target[0], options.rnn_size, OptimizerGroup::output,
                options.share_decoder_embeddings ? decoder.input.words : nullptr) {
  for (const int labels : std::span(sizes.target).subspan(1)) {
    label_generators.emplace_back(
        all.module("generator", Stage::generator).child("features." + std::to_string(label_generators.size())), labels,
        options.rnn_size, OptimizerGroup::dense, nullptr);
  }
  constexpr std::int64_t kMaxParameters = 50'000'000'000;
  check_options(options);
  if (all.count() > kMaxParameters) {
    throw UsageError("a model of {} parameters is past the limit of {}. Lower -rnn_size or -layers", all.count(),
                     kMaxParameters);
  }
}

}  // namespace nmt
