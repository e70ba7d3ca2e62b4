#include "nmt/model/network.h"

namespace nmt {

void Capacity::include(const kernels::Backend& backend, const Batch& batch) {
  source.include(backend.lay_out(source_lengths(batch)));
  target.include(backend.lay_out(target_lengths(batch)));
}

void Capacity::include_search(const kernels::Backend& backend, const Batch& batch, int beam) {
  source.include(backend.lay_out(source_lengths(batch)));
  target.include(backend.lay_out(std::vector<int>(batch.size() * beam, 1)));
}

Network::Network(Model& model, const Capacity& capacity, kernels::Purpose purpose, profiler::Profiler* profiler)
    : workspace_(model.backend()),
      context_{model.backend(), workspace_, purpose, profiler},
      encoder_(context_, model.options(), model.weights(), capacity.source),
      decoder_(context_, model.options(), model.weights(), capacity.source, capacity.target),
      generator_(context_, decoder_.timeline(), model.weights()) {}

void Network::train(const Batch& batch, const DropoutDraw& dropout, double label_smoothing, Write write,
                    const std::function<void(Stage)>& ready) {
  const Matrix outputs = forward(batch, dropout);
  {
    // As in OpenNMT's profile, the generator's and the criterion's forward passes lie under decoder.bwd.
    const auto scope = context_.scope("decoder", "bwd");
    generator_.train(batch, outputs, label_smoothing, decoder_.output_gradient(), write);
    if (ready) ready(Stage::generator);
    decoder_.backward(encoder_.gradient(), write);
    if (ready) ready(Stage::decoder);
  }
  const auto scope = context_.scope("encoder", "bwd");
  encoder_.backward(write);
  if (ready) ready(Stage::encoder);
}

void Network::score(const Batch& batch) { generator_.score(batch, forward(batch, {})); }

void Network::begin_search(const Batch& batch) {
  const Encoding source = encode(batch, {});
  const auto scope = context_.scope("decoder", "fwd");
  decoder_.read_source(source);
}

Matrix Network::step(const std::vector<Continuation>& hypotheses) {
  const auto scope = context_.scope("decoder", "fwd");
  return decoder_.step(hypotheses);
}

Encoding Network::encode(const Batch& batch, const DropoutDraw& dropout) {
  const auto scope = context_.scope("encoder", "fwd");
  return encoder_.forward(batch, dropout);
}

Matrix Network::forward(const Batch& batch, const DropoutDraw& dropout) {
  const Encoding source = encode(batch, dropout);
  const auto scope = context_.scope("decoder", "fwd");
  decoder_.read_source(source);
  return decoder_.forward(batch, dropout);
}

}  // namespace nmt
