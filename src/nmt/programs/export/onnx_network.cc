#include "nmt/programs/export/onnx_network.h"

#include <fmt/format.h>

#include <algorithm>

#include "nmt/programs/export/onnx_graph.h"

namespace nmt {
namespace {

using Value = OnnxGraph::Value;
using Values = OnnxGraph::Values;

// Each value is a matrix with a row for each source position or for each hypothesis. A layer's state is an LSTM's cell
// and then its output, or a GRU's output, and a member's state is that of each layer and then its last output.
class OnnxMember {
 public:
  struct Result {
    Value output;
    Values state;
  };

  OnnxMember(OnnxGraph& graph, const MeanModel& model, int member)
      : graph_(graph),
        model_(model),
        member_(member),
        parameters_(model.first().model_options(), model.first().vocabularies()),
        options_(parameters_.options),
        size_(options_.rnn_size) {}

  static std::int64_t state_columns(const ModelOptions& options) {
    return std::int64_t{options.decoder_layers()} * options.state_size() + options.rnn_size;
  }

  // The output is the memory: attention's keys beside its values.
  Result encode(const Value& source) {
    const Value vectors = graph_("Gather", {weight("encoder.embedding.weight"), source});
    Result encoded = stack(vectors, /*is_reverse_stack=*/false);
    if (options_.encoder_stacks() == 2) encoded = merge(encoded, stack(vectors, /*is_reverse_stack=*/true), 0);
    return {graph_.join({keys_of(encoded.output), encoded.output}), {bridge(encoded.state), zeros(size_)}};
  }

  // The output is the log-probability of each next word.
  Result step(const Value& words, const Value& state, const Value& memory) {
    const Value embedding = weight("decoder.embedding.weight");
    Value input = graph_("Gather", {embedding, words});
    if (options_.input_feed)
      input = graph_.join({input, graph_.columns(state, state_columns(options_) - size_, size_)});
    Values next;
    for (int layer = 0; layer < options_.decoder_layers(); ++layer) {
      Values previous;
      for (int first = 0; first < options_.state_size(); first += size_)
        previous.push_back(graph_.columns(state, layer * options_.state_size() + first, size_));
      const Result cell = recur(graph_("Unsqueeze", {input, graph_.integers({0})}),
                                fmt::format("decoder.cells.{}.", layer), "", size_, "forward", previous);
      next.insert(next.end(), cell.state.begin(), cell.state.end());
      input = options_.decoder_has_residual(layer) ? graph_("Add", {cell.output, input}) : cell.output;
    }
    next.push_back(attend(input, graph_.columns(memory, 0, size_), graph_.columns(memory, size_, size_)));
    const Value output_weight = options_.share_decoder_embeddings ? embedding : weight("generator.weight");
    const Value logits = graph_("Gemm", {next.back(), output_weight, weight("generator.bias")}, {{"transB", 1}});
    return {graph_("LogSoftmax", {logits}), next};
  }

 private:
  [[nodiscard]] const Parameter& parameter(const std::string& name) const {
    return *std::ranges::find(parameters_.all, name, &Parameter::name);
  }
  Value weight(const std::string& name) {
    return graph_.floats(parameter(name).shape, model_.values(parameter(name), member_));
  }
  Value linear(const Value& input, const Value& matrix) { return graph_("Gemm", {input, matrix}, {{"transB", 1}}); }
  Value zeros(int columns) { return graph_.floats({1, columns}, std::vector<float>(columns)); }

  // ONNX has an LSTM's gates as i, o, f, g, and a GRU's as u, r, n.
  [[nodiscard]] std::vector<float> in_onnx_order(const std::string& name) const {
    const std::vector<float> ours = model_.values(parameter(name), member_);
    const std::vector<int> order = has_cell_state(options_.rnn_type) ? std::vector{0, 3, 1, 2} : std::vector{1, 0, 2};
    const std::ptrdiff_t block = std::ssize(ours) / std::ssize(order);
    std::vector<float> theirs;
    for (const int gate : order)
      theirs.insert(theirs.end(), ours.begin() + gate * block, ours.begin() + (gate + 1) * block);
    return theirs;
  }

  // Runs one layer in one direction over `input` [steps, rows, columns], of which one of the first two sizes is 1. Its
  // parameters' names have `before` and `after` around their kinds. Without a state it starts from zeros.
  Result recur(const Value& input, const std::string& before, const std::string& after, int units,
               const char* direction, const Values& state = {}) {
    const bool is_lstm = has_cell_state(options_.rnn_type);
    const auto matrix = [&](const char* kind) {
      const Shape& shape = parameter(before + kind + after).shape;
      return graph_.floats({1, shape[0], shape[1]}, in_onnx_order(before + kind + after));
    };
    std::vector<float> biases = in_onnx_order(before + "bias_ih" + after);
    std::ranges::copy(in_onnx_order(before + "bias_hh" + after), std::back_inserter(biases));
    Values inputs{input, matrix("weight_ih"), matrix("weight_hh"), graph_.floats({1, std::ssize(biases)}, biases)};
    if (!state.empty()) inputs.emplace_back();  // The lengths are left out.
    for (const Value& part : Values(state.rbegin(), state.rend()))
      inputs.push_back(graph_.reshape(part, {1, -1, units}));
    OnnxGraph::Attributes attributes{{"hidden_size", units}, {"direction", direction}};
    if (!is_lstm) attributes.emplace_back("linear_before_reset", 1);
    Values outputs = graph_.operation(is_lstm ? "LSTM" : "GRU", inputs, attributes, is_lstm ? 3 : 2);
    for (Value& output : outputs) output = graph_.reshape(output, {-1, units});
    return {outputs[0], {outputs.rbegin(), outputs.rend() - 1}};
  }

  Result merge(Result ahead, const Result& back, int layer) {
    const auto both = [&](const Value& a, const Value& b) {
      return options_.concatenates(layer) ? graph_.join({a, b}) : graph_("Add", {a, b});
    };
    std::ranges::transform(ahead.state, back.state, ahead.state.begin(), both);
    return {both(ahead.output, back.output), ahead.state};
  }

  // Groups count from the sentence's end, and zeros fill the first.
  Value shorten(const Value& rows) {
    const std::int64_t group = options_.pdbrnn_reduction;
    const Value length = graph_("Gather", {graph_("Shape", {rows}), graph_.integers({0})});
    const Value missing = graph_("Mod", {graph_("Sub", {graph_.integers({0}), length}), graph_.integers({group})});
    const Value whole = graph_("Pad", {rows, graph_("Concat", {missing, graph_.integers({0, 0, 0})}, {{"axis", 0}})});
    if (options_.pdbrnn_merge == Merge::concat) return graph_.reshape(whole, {-1, group * size_});
    return graph_("ReduceSum", {graph_.reshape(whole, {-1, group, size_}), graph_.integers({1})}, {{"keepdims", 0}});
  }

  Result stack(Value rows, bool is_reverse_stack) {
    const std::string before = is_reverse_stack ? "encoder.rnn_reverse." : "encoder.rnn.";
    Values state;
    for (int layer = 0; layer < options_.encoder_layers(); ++layer) {
      if (layer > 0 && options_.shortens_source()) rows = shorten(rows);
      const Value input = graph_("Unsqueeze", {rows, graph_.integers({1})});
      const std::string after = fmt::format("_l{}", layer);
      const int units = options_.direction_size(layer);
      Result read = recur(input, before, after, units, is_reverse_stack ? "reverse" : "forward");
      if (options_.directions(layer) == 2 && options_.encoder_stacks() == 1)
        read = merge(read, recur(input, before, after + "_reverse", units, "reverse"), layer);
      state.insert(state.end(), read.state.begin(), read.state.end());
      rows = options_.encoder_has_residual(layer) ? graph_("Add", {read.output, rows}) : read.output;
    }
    return {rows, state};
  }

  Value bridge(const Values& state) {
    if (options_.bridge == BridgeType::none) return zeros(options_.decoder_layers() * options_.state_size());
    if (options_.bridge == BridgeType::copy) return graph_.join(state);
    const Value dense = linear(graph_.join(state), weight("bridge.weight"));
    return options_.bridge == BridgeType::dense ? dense : graph_("Tanh", {dense});
  }

  // The keys hold all of a score that does not depend on the decoder.
  Value keys_of(const Value& values) {
    if (options_.global_attention == AttentionType::dot) return values;
    const Value query = weight("decoder.attention_query.weight");
    if (options_.global_attention == AttentionType::general) return graph_("MatMul", {values, query});
    return linear(values, graph_.columns(query, size_, size_));
  }

  Value scores_of(const Value& hidden, const Value& keys) {
    if (options_.global_attention != AttentionType::concat) return linear(hidden, keys);
    const Value query = linear(hidden, graph_.columns(weight("decoder.attention_query.weight"), 0, size_));
    const Value sums = graph_("Add", {graph_.reshape(query, {-1, 1, size_}), keys});
    return graph_("MatMul",
                  {graph_("Tanh", {sums}), graph_.reshape(weight("decoder.attention_score.weight"), {size_})});
  }

  Value attend(const Value& hidden, const Value& keys, const Value& values) {
    const Value context = graph_("MatMul", {graph_("Softmax", {scores_of(hidden, keys)}), values});
    return graph_("Tanh", {linear(graph_.join({context, hidden}), weight("decoder.attention_out.weight"))});
  }

  OnnxGraph& graph_;
  const MeanModel& model_;
  int member_;
  ModelParameters parameters_;
  const ModelOptions& options_;
  int size_;
};

}  // namespace

std::string onnx_encoder(const MeanModel& model) {
  const ModelOptions& options = model.first().model_options();
  const std::int64_t members = model.first().members();
  OnnxGraph graph;
  const Value source = graph.input("source", OnnxGraph::Type::int64, {"tokens"});
  Values memory;
  Values state;
  for (int member = 0; member < members; ++member) {
    const OnnxMember::Result encoded = OnnxMember(graph, model, member).encode(source);
    memory.push_back(encoded.output);
    state.push_back(graph.join(encoded.state));
  }
  graph.output("memory", graph.join(memory), {"positions", members * 2 * options.rnn_size});
  graph.output("state", graph.join(state), {1, members * OnnxMember::state_columns(options)});
  return graph.model("encoder");
}

std::string onnx_decoder_step(const MeanModel& model) {
  const ModelOptions& options = model.first().model_options();
  const std::int64_t members = model.first().members();
  const std::int64_t own_state = OnnxMember::state_columns(options);
  const std::int64_t own_memory = 2 * options.rnn_size;
  OnnxGraph graph;
  const Value words = graph.input("words", OnnxGraph::Type::int64, {"hypotheses"});
  const Value state = graph.input("state", OnnxGraph::Type::fp32, {"hypotheses", members * own_state});
  const Value memory = graph.input("memory", OnnxGraph::Type::fp32, {"positions", members * own_memory});
  Values log_probs;
  Values next;
  for (int member = 0; member < members; ++member) {
    const OnnxMember::Result step = OnnxMember(graph, model, member)
                                        .step(words, graph.columns(state, member * own_state, own_state),
                                              graph.columns(memory, member * own_memory, own_memory));
    log_probs.push_back(step.output);
    next.push_back(graph.join(step.state));
  }
  // An ensemble takes the mean of its members' probabilities, each divided by the largest so that none underflows.
  Value mixed = log_probs[0];
  if (members > 1) {
    const Value largest = graph("Max", log_probs);
    for (Value& one : log_probs) one = graph("Exp", {graph("Sub", {one, largest})});
    mixed = graph("Add", {graph("Log", {graph("Mean", log_probs)}), largest});
  }
  graph.output("log_probs", mixed, {"hypotheses", model.first().vocabularies().target.size()});
  graph.output("next_state", graph.join(next), {"hypotheses", members * own_state});
  return graph.model("decoder");
}

}  // namespace nmt
