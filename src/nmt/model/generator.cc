#include "nmt/model/generator.h"

#include "kernels/sparse_gradient.h"

namespace nmt {

void count_generator_work(const ExecutionContext& context, const kernels::GeneratorLoss& loss, double tokens) {
  const Matrix weight = loss.weight->values();
  const Work gemm = gemm_work(context.backend, weight, tokens);
  const Work logits = traffic(tokens * weight.rows);
  context.count(gemm, {"generator", "fwd"});
  context.count(logits, {"criterion", "fwd"});
  if (loss.sparse_keys.present()) {
    context.count(logits, {"criterion", "bwd", kernels::kSparseNode});
  } else if (loss.input_gradient.present()) {
    context.count(logits, {"criterion", "bwd"});
    context.count(gemm + weight_gradient_work(weight, tokens), {"generator", "bwd"});
  }
}

Generator::Generator(const ExecutionContext& context, const SequenceBatch& sequences, const Parameters& parameters)
    : context_(context),
      sequences_(sequences),
      weight_(*parameters.weight),
      bias_(*parameters.bias),
      targets_(context.workspace.indices(sequences.extent().rows)),
      log_probs_(context.workspace.matrix(sequences.extent().rows, 1)) {
  const int rows = sequences.extent().rows;
  if (context.training() && weight_.sparse()) sampled_.emplace(context, *parameters.weight, *parameters.bias, rows);
  context.backend.prepare_generator(weight_.weight, rows, sampled_ ? kernels::Purpose::inference : context.purpose);
  if (!context.backend.traits().pads_sequences) return;
  packed_inputs_ = context.workspace.operand(rows, weight_.cols());
  packed_gradient_ = context.training_matrix(rows, weight_.cols());
  layout_rows_ = context.workspace.indices(rows);
  packed_rows_ = context.workspace.indices(rows);
}

void Generator::prepare(std::vector<WordId> targets, kernels::Purpose purpose) {
  for (WordId& word : targets) {
    if (!sampled_ || purpose != kernels::Purpose::training || word == kNoIndex) continue;
    word = weight_.used.gradient_rows[word];
    if (word == kNoIndex) throw std::invalid_argument("a batch has a target that the softmax's sample lacks");
  }
  targets_.upload(packs_rows() ? pack(targets) : targets);
}

std::vector<WordId> Generator::pack(const std::vector<WordId>& targets) {
  std::vector<WordId> packed;
  std::vector<std::int32_t> layout_rows;
  host_packed_rows_.assign(targets.size(), kNoIndex);
  for (int row = 0; row < std::ssize(targets); ++row) {
    if (targets[row] == kNoIndex) continue;
    host_packed_rows_[row] = static_cast<int>(packed.size());
    packed.push_back(targets[row]);
    layout_rows.push_back(row);
  }
  const int rows =
      std::min(kernels::round_up(static_cast<int>(packed.size()), kRowMultiple), sequences_.layout().rows());
  packed.resize(rows, kNoIndex);
  layout_rows.resize(rows, kNoIndex);
  layout_rows_.upload(layout_rows);
  packed_rows_.upload(host_packed_rows_);
  return packed;
}

kernels::GeneratorLoss Generator::loss_of(Matrix outputs) const {
  const Indices targets = targets_.uploaded();
  const Matrix inputs = packs_rows() ? packed_inputs_.top(targets.size) : outputs;
  if (packs_rows()) {
    const auto scope = context_.scope("rows");
    context_.move_rows({{outputs, layout_rows_.uploaded(), inputs}});
  }
  return {.inputs = inputs,
          .weight = &weight_.weight,
          .bias = bias_.value(),
          .targets = targets,
          .log_probs = log_probs_.top(targets.size)};
}

void Generator::run(const kernels::GeneratorLoss& loss) {
  count_generator_work(context_, loss, sequences_.layout().tokens());
  context_.backend.generator_loss(loss);
}

void Generator::score(Matrix outputs) { run(loss_of(outputs)); }

void Generator::train(Matrix outputs, double label_smoothing, Indices sparse_keys, Matrix output_gradient,
                      Write write) {
  kernels::GeneratorLoss loss = loss_of(outputs);
  loss.label_smoothing = label_smoothing;
  loss.input_gradient = packs_rows() ? packed_gradient_.top(loss.inputs.rows) : output_gradient;
  loss.weight_gradient = weight_.gradient;
  loss.bias_gradient = bias_.gradient;
  loss.write = write;
  loss.sparse_keys = sparse_keys;
  if (sampled_) sampled_->narrow(loss);
  run(loss);
  if (!packs_rows()) return;
  const auto scope = context_.scope("rows");
  context_.move_rows({{loss.input_gradient, packed_rows_.uploaded(), output_gradient}});
}

std::vector<float> Generator::token_log_probs() const {
  const std::vector<float> by_row = kernels::to_host(context_.backend, log_probs_.top(targets_.uploaded().size));
  std::vector<float> in_order;
  for (const int row : sequences_.rows_by_sentence()) {
    in_order.push_back(by_row[packs_rows() ? host_packed_rows_[row] : row]);
  }
  return in_order;
}

}  // namespace nmt
