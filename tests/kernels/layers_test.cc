#include <cmath>

#include "kernels/conformance.h"

namespace nmt::test {
namespace {

using namespace kernels;

NMT_CONFORMANCE_SUITE(Layers);

// Runs one step of attention both ways over `rows` source rows, with `width` as the room for a query's weights.
AttentionBackward attend(Backend& backend, Arguments& make, Spans spans, int rows, int width, int size,
                         bool with_scorer) {
  const int queries = spans.first.size;
  const auto state = [&] { return make.random(queries, size); };
  const AttentionMemory memory{make.random(rows, size), make.random(rows, size), spans,
                               with_scorer ? make.random(1, size) : Matrix{}};
  const AttentionForward forward{
      .memory = memory,
      .queries = make.random(queries, size, 0.5F),
      .states = state(),
      .state_weight = &make.random_weight(size, size, 1 / std::sqrt(static_cast<float>(size))),
      .weights = make.random(queries, width),
      .activation = state(),
      .output = make.dropped(queries, size)};
  backend.attention_forward(forward);

  // The backward GEMM's operand is no bf16 value. A weight of zeros keeps its rounding out of this comparison, and
  // the test of that GEMM has a tolerance of its own.
  AttentionBackward backward{.memory = memory,
                             .state_weight = &make.random_weight(size, size, 0),
                             .weights = forward.weights,
                             .activation = forward.activation,
                             .output_gradient = make.dropped(queries, size),
                             .sum_gradient = state(),
                             .score_gradient = make.random(queries, width),
                             .state_gradient = state()};
  backward.query_gradient = with_scorer ? state() : backward.state_gradient;
  if (with_scorer) {
    backward.queries = forward.queries;
    backward.scorer_gradient = state();
  }
  backend.attention_backward(backward);
  return backward;
}

TEST_P(Layers, LstmCell) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int size : kAwkwardWidths) {
      for (const float scale : {2.0F, 200.0F}) {  // the larger saturates every gate
        const auto state = [&] { return make.random(13, size); };
        const LstmForward cell{make.random(13, 4 * size, scale),
                               make.random(1, 4 * size),
                               make.random(1, 4 * size),
                               state(),
                               state(),
                               state(),
                               scale < 10 ? make.dropped(13, size) : Dropped{}};
        backend.lstm_forward(cell);
        const Matrix gates = make.random(13, 4 * size);
        backend.gather_rows(cell.gates, make.indices({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}), gates,
                            Write::overwrite);
        backend.lstm_backward({gates, cell.previous_cell, cell.cell, state(), state(), state(),
                               scale < 10 ? make.dropped(13, size) : Dropped{}});
        // The border is as large as the inputs, which would loosen the comparison of the activations.
        backend.gather_rows(cell.gates, make.indices({0, 12}), make.random(2, 4 * size), Write::overwrite);
      }
    }
  });
}

TEST_P(Layers, GruCell) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int size : kAwkwardWidths) {
      const auto gates = [&](int rows) { return make.random(rows, 3 * size, 2); };
      const auto dropped = [&] { return size % 2 == 0 ? make.dropped(5, size) : Dropped{}; };
      const GruForward cell{gates(5), gates(5), gates(1), gates(1), make.random(5, size), make.random(5, size),
                            dropped()};
      backend.gru_forward(cell);
      backend.gru_backward({cell.gates, cell.recurrent_gates, cell.previous_hidden, make.random(5, size),
                            make.random(5, size), dropped()});
    }
  });
}

TEST_P(Layers, AttentionWithAScorer) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int size : kAwkwardWidths) {
      const Spans spans{make.indices({0, 1, 0, 1}), make.indices({1, 35, 0, 35})};
      const AttentionBackward backward = attend(backend, make, spans, 36, 37, size, /*with_scorer=*/true);
      backend.attention_backward_memory({{make.indices({0, 1, 3}), make.indices({0, 1, 3})},
                                         spans.range(0, 2),
                                         backward.score_gradient,
                                         backward.queries,
                                         backward.memory.keys,
                                         backward.memory.scorer});
    }
  });
}

TEST_P(Layers, CopyBlendScatterAndMix) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int size : kAwkwardWidths) {
      const Matrix total = make.random(3, size);
      for (const Write write : kBothWrites) {
        backend.copy(make.random(3, size), make.random(3, size), write);
        const Matrix logits = make.random(3, size, 100);
        backend.ensemble_log_softmax(logits, make.random(1, size), total, write);
        backend.zero(logits);
      }
      backend.lerp(make.random(3, size), 0.25, make.random(3, size));
      backend.scatter_add(make.random(3, size),
                          {make.indices({0, 2, 3}), make.indices({2, 0, 1}), make.indices({4, 1})},
                          make.random(5, size));
    }
  });
}

TEST_P(Layers, Attention) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int size : kAwkwardWidths) {
      // Spans of no row, of one, of more than a vector's worth, and one that two queries share.
      const Spans spans{make.indices({0, 1, 0, 38, 1, 43}), make.indices({1, 37, 0, 5, 37, 2})};
      attend(backend, make, spans, 45, 40, size, /*with_scorer=*/false);
    }
  });
}

TEST_P(Layers, AttentionOverLongSourcesAndWideStates) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const bool with_scorer : {false, true}) {
      attend(backend, make, {make.indices({0, 3}), make.indices({1024, 1025})}, 1030, 1025, 5, with_scorer);
      attend(backend, make, {make.indices({1}), make.indices({3})}, 4, 3, 530, with_scorer);
    }
  });
}

TEST_P(Layers, AttentionSendsItsGradientThroughTheStateWeight) {
  const auto calls = [](Backend& backend, Arguments& make) {
    for (const int size : {7, 64}) {
      AttentionBackward backward =
          attend(backend, make, {make.indices({0, 2}), make.indices({5, 3})}, 5, 5, size, false);
      backward.state_weight = &make.random_weight(size, size);
      backend.attention_backward(backward);
    }
  };
  expect_conformance(GetParam(), calls, GetParam().tolerance());
}

TEST_P(Layers, AttentionWithScoresThatWouldOverflow) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    const AttentionMemory memory{
        make.random(20, 1, 30), make.random(20, 1), {make.indices({0, 3}), make.indices({20, 17})}};
    backend.attention_forward({memory,
                               make.random(2, 1, 300),
                               make.random(2, 1),
                               &make.random_weight(1, 1),
                               make.random(2, 20),
                               make.random(2, 1),
                               {make.random(2, 1)}});
  });
}

TEST_P(Layers, AttentionMemoryBackward) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int size : kAwkwardWidths) {
      const RowGroups groups{make.indices({0, 1, 20, 23}), make.random_indices(23, 0, 29)};
      const Spans spans{make.indices({19, 0, 20}), make.indices({1, 19, 4})};
      backend.attention_backward_memory(
          {groups, spans, make.random(30, 19), make.random(30, size), make.random(24, size)});
    }
  });
}

}  // namespace
}  // namespace nmt::test
