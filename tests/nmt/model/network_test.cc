#include <map>
#include <numeric>

#include "nmt/optimizer/optimizer.h"
#include "support/backends.h"
#include "support/tiny_model.h"

namespace nmt::test {
namespace {

NMT_CONFORMANCE_SUITE(WholeNetwork);

std::vector<ModelOptions> architectures() {
  std::vector<ModelOptions> all(3, tiny_options());
  all[1].encoder_type = all[2].encoder_type = EncoderType::dbrnn;
  all[1].brnn_merge = Merge::concat;
  all[1].rnn_size = 22;
  return all;
}

std::vector<float> all_gradients(Model& model) {
  std::vector<float> values;
  for (const Parameter& parameter : model.parameters().all) {
    const std::vector<float> gradient = dense_gradient(model.backend(), parameter);
    values.insert(values.end(), gradient.begin(), gradient.end());
  }
  return values;
}

TEST_P(WholeNetwork, GradientsWithDropoutMatchTheReference) {
  std::vector<Variant> all{{"wide", architectures()[1]}};
  // Wider than for finite differences: with three units, a gradient can be all cancellation.
  for (const Variant& variant : tiny_variants()) {
    all.push_back(variant);
    all.back().options.rnn_size *= 2;
    all.back().options.word_vec_size *= 2;
  }
  const auto backend = GetParam().make();
  // Stochastic rounding is right only on average.
  const int passes = GetParam().precision == kernels::Precision::int8 ? 16 : 1;
  for (const Variant& variant : all) {
    SCOPED_TRACE(variant.name);
    kernels::ReferenceBackend<double> reference(GetParam().precision);
    const auto actual = variant_model(*backend, variant);
    const auto expected = variant_model(reference, variant);
    for (Model* model : {actual.get(), expected.get()}) {
      const Batch batch = batch_for(variant.options);
      Network network = network_for(*model, batch);
      for (int pass = 0; pass < passes; ++pass)
        network.train(batch, {0.3, 1, 2 + pass}, 0.1, pass == 0 ? Write::overwrite : Write::add);
    }
    for (std::size_t i = 0; i < actual->parameters().all.size(); ++i) {
      const Parameter& parameter = actual->parameters().all[i];
      // Errors add up over the chain of GEMMs from the loss to the first layer.
      EXPECT_TRUE(all_close(dense_gradient(*backend, parameter),
                            dense_gradient(reference, expected->parameters().all[i]), 3 * GetParam().tolerance()))
          << parameter.name;
    }
  }
}

std::vector<float> training_losses(kernels::Backend& backend, kernels::UpdateMethod method) {
  const auto model = tiny_model(backend, architectures()[1]);
  const Batch all = tiny_batch();
  Network network = network_for(*model, all);
  Optimizer optimizer(*model, method, 1);
  std::vector<float> losses;
  for (int step = 0; step < 10; ++step) {
    const Batch batch(all.begin() + step % 3, all.end());
    network.train(batch, {0.2, 1, step}, 0, Write::overwrite);
    optimizer.step(method == kernels::UpdateMethod::sgd ? 0.3 : 0.01, static_cast<int>(batch.size()));
    losses.push_back(static_cast<float>(backend.take_loss().objective));
  }
  return losses;
}

TEST_P(WholeNetwork, TenUpdatesFollowTheReferenceAndRepeatExactly) {
  for (const auto method : {kernels::UpdateMethod::sgd, kernels::UpdateMethod::adam}) {
    kernels::ReferenceBackend<double> reference;
    const std::vector<float> losses = training_losses(*GetParam().make(), method);
    EXPECT_TRUE(all_close(losses, training_losses(reference, method), GetParam().tolerance()));
    EXPECT_EQ(losses, training_losses(*GetParam().make(), method));
    EXPECT_LT(losses[9], 0.9 * losses[0]);
  }
}

TEST_P(WholeNetwork, TwoBatchesAccumulateToTheGradientOfTheirUnion) {
  const auto backend = GetParam().make();
  const ModelOptions options{.rnn_size = 6,
                             .word_vec_size = 6,
                             .encoder_type = EncoderType::dbrnn,
                             .bridge = BridgeType::dense,
                             .global_attention = AttentionType::concat,
                             .share_decoder_embeddings = true};
  const auto model = tiny_model(*backend, options);
  const Batch all = tiny_batch();
  Network network = network_for(*model, all);
  const DropoutSeed dropout{0.3, 1, 2};
  network.train(all, dropout, 0, Write::overwrite);
  const std::vector<float> whole = all_gradients(*model);
  network.train({all[3], all[0]}, dropout, 0, Write::overwrite);
  network.train({all[1], all[4], all[2]}, dropout, 0, Write::add);
  EXPECT_TRUE(all_close(all_gradients(*model), whole, GetParam().tolerance()));
}

TEST_P(WholeNetwork, AScoreDoesNotDependOnTheRestOfTheBatch) {
  const auto backend = GetParam().make();
  const auto model = tiny_model(*backend, architectures()[1]);
  const Batch all = tiny_batch();
  Network network = network_for(*model, all, kernels::Purpose::inference);
  network.score(all);
  const std::vector<float> together = network.token_log_probs();
  EXPECT_NEAR(backend->take_loss().negative_log_likelihood, -std::accumulate(together.begin(), together.end(), 0.0),
              1e-4);
  std::vector<float> alone;
  for (const Example& example : all) {
    network.score({example});
    std::ranges::copy(network.token_log_probs(), std::back_inserter(alone));
  }
  EXPECT_TRUE(all_close(alone, together, GetParam().tolerance()));
}

TEST(Network, DropoutFollowsTheSeedTheStepAndTheLine) {
  kernels::ReferenceBackend<double> backend;
  const auto model = tiny_model(backend);
  Network network = network_for(*model, tiny_batch());
  const auto loss = [&](DropoutSeed draw, int line) {
    Example example = tiny_batch()[3];
    example.line = line;
    network.train({example}, draw, 0, Write::overwrite);
    return backend.take_loss().objective;
  };
  const double first = loss({0.3, 1, 1}, 1);
  EXPECT_NE(loss({0.3, 2, 1}, 1), first);
  EXPECT_NE(loss({0.3, 1, 2}, 1), first);
  EXPECT_NE(loss({0.3, 1, 1}, 2), first);
  EXPECT_EQ(loss({0.3, 1, 1}, 1), first);
}

// The padded back end multiplies every token, and the packed one each distinct word.
TEST(Network, MultipliesEachDistinctWordOnceForTheSameGradients) {
  const ModelOptions options{.layers = 1,
                             .rnn_size = 6,
                             .word_vec_size = 5,
                             .encoder_type = EncoderType::dbrnn,
                             .dropout_type = DropoutType::by_word,
                             .dropout_input = true};
  const auto run = [&](kernels::Backend&& backend) {
    const auto model = tiny_model(backend, options);
    profiler::Profiler profiler;
    Capacity capacity;
    capacity.include(backend, tiny_batch());
    Network(*model, capacity, kernels::Purpose::training, &profiler)
        .train(tiny_batch(), {0.3, 1, 2}, 0, Write::overwrite);
    std::map<std::string, double> rows;
    for_each_node(profiler.tree(), [&](const profiler::Node& node, const std::string& path, int /*depth*/) {
      if (node.name == "input") rows[path] = node.work.operations / (2 * 5 * 4 * 6);
    });
    return std::pair(all_gradients(*model), rows);
  };
  const auto [by_word, words] = run(kernels::ReferenceBackend<double>());
  const auto [by_token, tokens] = run(PaddedBackend<double>());
  EXPECT_TRUE(all_close(by_word, by_token, 1e-6));
  const auto rows = [](double source, double target) {
    return std::map<std::string, double>{{"encoder.fwd.input", 2 * source},
                                         {"encoder.bwd.input", 2 * source},
                                         {"decoder.fwd.input", target},
                                         {"decoder.bwd.input", target}};
  };
  EXPECT_EQ(words, rows(6, 9));
  EXPECT_EQ(tokens, rows(13, 22));
}

TEST(Network, RefusesABatchThatItHasNoRoomFor) {
  kernels::ReferenceBackend<float> backend;
  const auto model = tiny_model(backend);
  EXPECT_THROW(network_for(*model, {tiny_batch()[0]}).score(tiny_batch()), std::length_error);
}

TEST(Weights, TheDefaultModelOnTheDemoVocabulariesHasThePublishedSize) {
  EXPECT_EQ(ModelParameters({}, {24999, 35820}).all.count(), 58'121'320);
}

TEST(Model, InitialWeightsFillTheirRangeAndThePadIsZero) {
  kernels::ReferenceBackend<float> backend;
  Model model(backend, tiny_options(), {numbered_words(500), numbered_words(5)});
  model.initialize(0.1, 3);
  const Matrix table = model.parameters().encoder.input.words->value();
  const std::vector<float> values = to_host(backend, table);
  EXPECT_EQ(to_host(backend, table.top(1)), std::vector<float>(table.cols));
  EXPECT_NEAR(std::ranges::min(values), -0.1, 1e-3);
  EXPECT_NEAR(std::ranges::max(values), 0.1, 1e-3);
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()), 0, 5e-3);
}

}  // namespace
}  // namespace nmt::test
