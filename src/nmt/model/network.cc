#include "nmt/model/network.h"

#include "kernels/random.h"

namespace nmt {
namespace {

std::unique_ptr<SplitEmbedding> make_split_embedding(const ExecutionContext& context, Model& model, int max_rows) {
  if (model.split() == nullptr) return nullptr;
  return std::make_unique<SplitEmbedding>(context, *model.split(), *model.parameters().decoder.input.words, max_rows);
}

Decoder::Parameters with_excerpt(Decoder::Parameters parameters, SplitEmbedding* split) {
  if (split != nullptr) parameters.input.words = &split->excerpt();
  return parameters;
}

}  // namespace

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
      labels_{model.vocabularies().feature_count(1), model.vocabularies().shifts_labels},
      encoder_(context_, model.options(), model.parameters().encoder, capacity.source),
      split_embedding_(make_split_embedding(context_.with(decoder_memory_), model, capacity.target.rows)),
      decoder_parameters_(with_excerpt(model.parameters().decoder, split_embedding_.get())),
      decoder_(context_.with(decoder_memory_), model.options(), decoder_parameters_, labels_, capacity.source,
               capacity.target) {
  const ExecutionContext generators = context_.with(generator_memory_);
  if (Ranks* ranks = model.split()) {
    split_generator_ =
        std::make_unique<SplitGenerator>(generators, *ranks, model.parameters().generator, capacity.target.rows);
  } else {
    generator_ = std::make_unique<Generator>(generators, decoder_.sequences(), model.parameters().generator);
  }
  for (const Generator::Parameters& parameters : model.parameters().label_generators)
    label_generators_.emplace_back(generators, decoder_.sequences(), parameters);
  if (labels_.features > 0)
    label_gradient_ = generators.training_matrix(capacity.target.rows, model.options().rnn_size);
}

std::size_t Network::bytes(Stage module) const {
  return (module == Stage::encoder   ? encoder_memory_
          : module == Stage::decoder ? decoder_memory_
                                     : generator_memory_)
      .bytes();
}

void Network::train(const Batch& batch, const DropoutSeed& dropout, double label_smoothing, Write write,
                    const std::function<void(Stage)>& ready) {
  borrow_words(batch);
  if (!batch.empty()) prepare(batch, dropout, write);
  const Matrix outputs = batch.empty() ? Matrix{} : forward();
  const auto key = kernels::hash_counters({dropout.seed, static_cast<std::uint64_t>(dropout.step)});
  const kernels::BackwardPass pass(context_.backend, static_cast<std::uint32_t>(key));
  if (split_generator_) {
    split_generator_->train(tokens_of(batch, outputs), label_smoothing,
                            batch.empty() ? Matrix{} : decoder_.output_gradient(), write);
  }
  if (!batch.empty()) {
    backward(outputs, label_smoothing, write, ready);
  } else if (ready) {
    std::ranges::for_each(kStages, ready);
  }
  if (split_embedding_) split_embedding_->return_gradient(write);
}

Generator& Network::whole_generator() const {
  if (!generator_) throw std::logic_error("a split model has no whole generator");
  return *generator_;
}

void Network::borrow_words(const Batch& batch) {
  if (split_embedding_)
    split_embedding_->borrow(batch.empty() ? std::vector<WordId>() : words_of({batch}, &Example::target, {kBos}));
}

SplitGenerator::Tokens Network::tokens_of(const Batch& batch, Matrix outputs) const {
  if (batch.empty()) return {};
  const SequenceBatch& steps = decoder_.sequences();
  SplitGenerator::Tokens tokens{
      .rows = steps.rows_by_sentence(), .outputs = outputs, .sparse_keys = steps.sparse_keys()};
  for (const Example& example : batch) {
    tokens.targets.insert(tokens.targets.end(), example.target.begin(), example.target.end());
    tokens.targets.push_back(kEos);
  }
  return tokens;
}

void Network::backward(Matrix outputs, double label_smoothing, Write write, const std::function<void(Stage)>& ready) {
  {
    // As in OpenNMT's profile, the generator's and the criterion's forward passes lie under decoder.bwd.
    const auto scope = context_.scope("decoder", "bwd");
    if (generator_)
      generator_->train(outputs, label_smoothing, decoder_.sequences().sparse_keys(), decoder_.output_gradient(),
                        write);
    train_label_generators(outputs, write);
    if (ready) ready(Stage::generator);
    decoder_.backward(encoder_.gradient(), write);
    if (ready) ready(Stage::decoder);
  }
  const auto scope = context_.scope("encoder", "bwd");
  encoder_.backward(write);
  if (ready) ready(Stage::encoder);
}

// The labels' losses join the words' without a weight or label smoothing, and their gradient is always dense.
void Network::train_label_generators(Matrix outputs, Write write) {
  for (Generator& generator : label_generators_) {
    const Matrix gradient = label_gradient_.top(outputs.rows);
    generator.train(outputs, 0, {}, gradient, write);
    const auto scope = context_.scope("rows");
    context_.move_rows({{gradient, {}, decoder_.output_gradient(), Write::add}});
  }
}

void Network::score(const Batch& batch) {
  borrow_words(batch);
  if (batch.empty()) return split_generator_ ? split_generator_->score({}) : void();
  prepare(batch, {}, std::nullopt);
  const Matrix outputs = forward();
  generator_ ? generator_->score(outputs) : split_generator_->score(tokens_of(batch, outputs));
  for (Generator& generator : label_generators_) generator.score(outputs);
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
  if (split_embedding_) {
    std::vector<WordId> words;
    for (const Continuation& hypothesis : hypotheses) words.push_back(hypothesis.word);
    split_embedding_->borrow(words);
  }
  const auto scope = context_.scope("decoder", "fwd");
  return decoder_.step(hypotheses);
}

void Network::prepare(const Batch& batch, const DropoutSeed& dropout, std::optional<Write> backward) {
  const auto scope = context_.scope("indexing");
  encoder_.prepare(batch, dropout);
  const std::vector<std::int32_t> source_starts = encoder_.sentence_starts();
  decoder_.prepare(batch, dropout, source_starts);
  prepare_generators(batch, backward ? kernels::Purpose::training : kernels::Purpose::inference);
  if (backward) {
    decoder_.prepare_backward(source_starts, *backward);
    encoder_.prepare_backward(*backward);
  }
  context_.backend.send_uploads();
}

void Network::prepare_generators(const Batch& batch, kernels::Purpose purpose) {
  const SequenceBatch& steps = decoder_.sequences();
  const auto word = [&](int s, int step) { return step < std::ssize(batch[s].target) ? batch[s].target[step] : kEos; };
  if (generator_) generator_->prepare(steps.by_row(kNoIndex, word), purpose);
  for (int feature = 0; feature < labels_.features; ++feature) {
    const auto label = [&](int s, int step) { return labels_.predicted(batch[s], step, feature); };
    label_generators_[feature].prepare(steps.by_row(kNoIndex, label), purpose);
  }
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
