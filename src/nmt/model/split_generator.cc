#include "nmt/model/split_generator.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace nmt {

SplitGenerator::SplitGenerator(const ExecutionContext& context, Ranks& ranks, const Generator::Parameters& parameters,
                               int max_rows)
    : context_(context),
      ranks_(ranks),
      weight_(*parameters.weight),
      bias_(*parameters.bias),
      part_rows_(std::ranges::min(
          ranks.all_gather_values(std::min(max_rows, context.backend.generator_rows(weight_.weight))))),
      inputs_(context.workspace.operand(part_rows_, weight_.cols())),
      input_gradient_(context.training_matrix(part_rows_, weight_.cols())),
      log_probs_(context.workspace.matrix(part_rows_, 1)),
      log_sums_(context.workspace.matrix(part_rows_, 1)),
      smoothing_weights_(context.workspace.matrix(1, bias_.cols())),
      targets_(context.workspace.indices(part_rows_)),
      sparse_keys_(context.workspace.indices(part_rows_)) {
  context.backend.prepare_generator(weight_.weight, part_rows_, context.purpose);
  context.backend.upload(std::vector(bias_.cols(), 1 / static_cast<float>(bias_.size())).data(), smoothing_weights_);
}

void SplitGenerator::score(const Tokens& tokens) {
  Gathered all = gather(tokens);
  run(all, {});
}

void SplitGenerator::train(const Tokens& tokens, double label_smoothing, Matrix output_gradient, Write write) {
  Gathered all = gather(tokens);
  run(all, {.label_smoothing = label_smoothing,
            .input_gradient = input_gradient_,
            .weight_gradient = weight_.gradient,
            .bias_gradient = bias_.gradient,
            .write = write});
  scatter_gradient(all, tokens, output_gradient);
}

// Each rank sends one message of its targets and then any keys, and one of its outputs without their padding.
SplitGenerator::Gathered SplitGenerator::gather(const Tokens& tokens) {
  const std::ptrdiff_t width = weight_.cols();
  std::vector<float> outputs;
  std::vector<std::int32_t> indices = tokens.targets;
  if (!tokens.rows.empty()) {
    const std::vector<float> by_row = kernels::to_host(context_.backend, tokens.outputs);
    for (const int row : tokens.rows)
      outputs.insert(outputs.end(), &by_row[row * width], by_row.data() + (row + 1) * width);
  }
  if (tokens.sparse_keys.present()) {
    const std::vector<std::int32_t> keys = kernels::to_host(context_.backend, tokens.sparse_keys);
    for (const int row : tokens.rows) indices.push_back(keys[row]);
  }

  Gathered all;
  for (const std::string& message : ranks_.all_gather(as_message(outputs), context_.profiler)) {
    outputs = values_in<float>(message);
    all.counts.push_back(static_cast<int>(std::ssize(outputs) / width));
    all.values.insert(all.values.end(), outputs.begin(), outputs.end());
  }
  for (int rank = 0; const std::string& message : ranks_.all_gather(as_message(indices), context_.profiler)) {
    const std::vector<std::int32_t> own = values_in<std::int32_t>(message);
    const auto keys = own.begin() + all.counts[rank++];
    all.targets.insert(all.targets.end(), own.begin(), keys);
    all.sparse_keys.insert(all.sparse_keys.end(), keys, own.end());
  }
  return all;
}

void SplitGenerator::run(Gathered& all, kernels::GeneratorLoss loss) {
  const bool trains = loss.input_gradient.present();
  // Training's generator lies under decoder.bwd, as in a whole model, and the exchanges lie beside the decoder.
  const auto own_scope = [&] { return kernels::PassScope(trains ? context_.profiler : nullptr, "decoder", "bwd"); };
  const auto tokens = static_cast<int>(all.targets.size());
  const int even_rows = kernels::divide_up(tokens, kernels::divide_up(tokens, part_rows_));
  for (int first = 0; first < tokens; first += even_rows, loss.write = Write::add) {
    const int count = std::min(even_rows, tokens - first);
    {
      const auto scope = own_scope();
      upload_part(all, first, count, loss);
      count_generator_work(context_, loss, count);
      context_.backend.begin_generator_loss(loss);
    }
    join_log_sums(loss.log_sums.top(count));
    const auto scope = own_scope();
    context_.backend.end_generator_loss(loss);
    if (trains)
      context_.backend.download(loss.input_gradient.top(count), &all.values[std::ptrdiff_t{first} * weight_.cols()]);
  }
}

void SplitGenerator::upload_part(const Gathered& all, int first, int count, kernels::GeneratorLoss& loss) {
  const auto scope = context_.scope("rows");
  kernels::Backend& backend = context_.backend;
  const int rows =
      backend.traits().pads_sequences ? std::min(kernels::round_up(count, Generator::kRowMultiple), part_rows_) : count;
  const Shard shard{weight_.first_word(), weight_.held_words()};
  std::vector<WordId> targets(rows, kNoIndex);
  std::ranges::transform(std::span(all.targets).subspan(first, count), targets.begin(),
                         [&](WordId word) { return shard.has(word) ? word - shard.first : kernels::kInOtherShard; });
  backend.upload(&all.values[std::ptrdiff_t{first} * weight_.cols()], inputs_.top(count));
  if (rows > count) backend.zero(inputs_.row_range(count, rows - count));

  loss.inputs = inputs_.top(rows);
  loss.weight = &weight_.weight;
  loss.bias = bias_.value();
  loss.targets = targets_.upload(targets);
  loss.log_probs = log_probs_.top(rows);
  loss.smoothing_weights = smoothing_weights_;
  loss.first_word = shard.first;
  loss.log_sums = log_sums_.top(rows);
  if (loss.input_gradient.present()) loss.input_gradient = input_gradient_.top(rows);
  if (!all.sparse_keys.empty())
    loss.sparse_keys = sparse_keys_.upload({all.sparse_keys.begin() + first, all.sparse_keys.begin() + first + count});
}

// Each shard's log(sum(exp)) holds both its maximum and its sum. The ranks add in one order, so all get the same bits.
void SplitGenerator::join_log_sums(Matrix log_sums) {
  std::vector<float> joined = kernels::to_host(context_.backend, log_sums);
  std::vector<double> totals(joined.size(), -INFINITY);
  for (const std::string& message : ranks_.all_gather(as_message(joined), context_.profiler))
    std::ranges::transform(totals, values_in<float>(message), totals.begin(), log_add_exp);
  std::ranges::copy(totals, joined.begin());
  context_.backend.upload(joined.data(), log_sums);
}

void SplitGenerator::scatter_gradient(const Gathered& all, const Tokens& tokens, Matrix output_gradient) {
  const std::size_t width = weight_.cols();
  std::vector<std::string_view> messages;
  for (std::span<const float> rest = all.values; const int count : all.counts) {
    messages.push_back(as_message(rest.first(count * width)));
    rest = rest.subspan(count * width);
  }
  const std::vector<std::string> parts = ranks_.all_to_all(messages, context_.profiler);
  if (tokens.rows.empty()) return;

  const auto pass = context_.scope("decoder", "bwd");
  const auto scope = context_.scope("rows");
  std::vector<float> by_row(output_gradient.size());
  for (const std::string& message : parts) {
    const std::vector<float> part = values_in<float>(message);
    for (std::size_t token = 0; token < tokens.rows.size(); ++token) {
      const std::span<float> row = std::span(by_row).subspan(tokens.rows[token] * width, width);
      std::ranges::transform(row, std::span(part).subspan(token * width, width), row.begin(), std::plus{});
    }
  }
  context_.backend.upload(by_row.data(), output_gradient);
}

}  // namespace nmt
