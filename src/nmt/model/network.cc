#include "nmt/model/network.h"

#include "kernels/random.h"

namespace nmt {

void Capacity::include(const kernels::Backend& backend, const Batch& batch) {
  source.include(backend.lay_out(source_lengths(batch)));
  target.include(backend.lay_out(target_lengths(batch)));
}

void Capacity::include_search(const kernels::Backend& backend, const std::vector<int>& source_lengths, int beam) {
  source.include(backend.lay_out(source_lengths));
  target.include(backend.lay_out(std::vector<int>(source_lengths.size() * beam, 1)));
}

Network::Network(Model& model, const Capacity& capacity, kernels::Purpose purpose, profiler::Profiler* profiler)
    : encoder_memory_(model.backend()),
      decoder_memory_(model.backend()),
      generator_memory_(model.backend()),
      context_{model.backend(), encoder_memory_, purpose, profiler},
      encoder_(context_, model.options(), model.parameters().encoder, capacity.source),
      decoder_(context_.with(decoder_memory_), model.options(), model.parameters().decoder, capacity.source,
               capacity.target),
      generator_(context_.with(generator_memory_), decoder_.sequences(), model.parameters().generator) {}

std::size_t Network::bytes(Stage module) const {
  return (module == Stage::encoder   ? encoder_memory_
          : module == Stage::decoder ? decoder_memory_
                                     : generator_memory_)
      .bytes();
}

void Network::train(const Batch& batch, const DropoutSeed& dropout, double label_smoothing, Write write,
                    const std::function<void(Stage)>& ready) {
  prepare(batch, dropout, write);
  const Matrix outputs = forward();
  const auto key = kernels::hash_counters({dropout.seed, static_cast<std::uint64_t>(dropout.step)});
  const kernels::BackwardPass pass(context_.backend, static_cast<std::uint32_t>(key));
  {
    // As in OpenNMT's profile, the generator's and the criterion's forward passes lie under decoder.bwd.
    const auto scope = context_.scope("decoder", "bwd");
    generator_.train(outputs, label_smoothing, decoder_.output_gradient(), write);
    if (ready) ready(Stage::generator);
    decoder_.backward(encoder_.gradient(), write);
    if (ready) ready(Stage::decoder);
  }
  const auto scope = context_.scope("encoder", "bwd");
  encoder_.backward(write);
  if (ready) ready(Stage::encoder);
}

void Network::score(const Batch& batch) {
  prepare(batch, {}, std::nullopt);
  generator_.score(forward());
}

std::vector<std::vector<float>> Network::attend(const Batch& batch) {
  prepare(batch, {}, std::nullopt);
  forward();
  const SequenceLayout& layout = decoder_.sequences().layout();
  const Matrix weights = attention_weights().top(layout.rows());
  const std::vector<float> by_row = kernels::to_host(context_.backend, weights);
  std::vector<std::vector<float>> by_pair(batch.size());
  for (int pair = 0; pair < std::ssize(batch); ++pair) {
    for (int step = 0; step < layout.length(pair); ++step) {
      const auto row = by_row.begin() + std::ptrdiff_t{layout.row(pair, step)} * weights.cols;
      by_pair[pair].insert(by_pair[pair].end(), row, row + std::ssize(batch[pair].source));
    }
  }
  return by_pair;
}

void Network::begin_search(const Batch& batch) {
  {
    const auto scope = context_.scope("indexing");
    encoder_.prepare(batch, {});
    context_.backend.send_uploads();
  }
  const Encoding source = encode();
  const auto scope = context_.scope("decoder", "fwd");
  decoder_.read_source(source);
}

Matrix Network::step(const std::vector<Continuation>& hypotheses) {
  const auto scope = context_.scope("decoder", "fwd");
  return decoder_.step(hypotheses);
}

void Network::prepare(const Batch& batch, const DropoutSeed& dropout, std::optional<Write> backward) {
  const auto scope = context_.scope("indexing");
  encoder_.prepare(batch, dropout);
  const std::vector<std::int32_t> source_starts = encoder_.sentence_starts();
  decoder_.prepare(batch, dropout, source_starts);
  generator_.prepare(batch, backward ? kernels::Purpose::training : kernels::Purpose::inference);
  if (backward) {
    decoder_.prepare_backward(source_starts, *backward);
    encoder_.prepare_backward(*backward);
  }
  context_.backend.send_uploads();
}

Encoding Network::encode() {
  const auto scope = context_.scope("encoder", "fwd");
  return encoder_.forward();
}

Matrix Network::forward() {
  const Encoding source = encode();
  const auto scope = context_.scope("decoder", "fwd");
  decoder_.read_source(source);
  return decoder_.forward();
}

}  // namespace nmt
