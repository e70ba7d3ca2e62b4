#include "kernels/conformance.h"

namespace nmt::test {
namespace {

using namespace kernels;

NMT_CONFORMANCE_SUITE(Layers);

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
                               state()};
        backend.lstm_forward(cell);
        const Matrix gates = make.random(13, 4 * size);
        backend.gather_rows(cell.gates, make.indices({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}), gates,
                            Write::overwrite);
        backend.lstm_backward({gates, cell.previous_cell, cell.cell, state(), state(), state()});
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
      const GruForward cell{gates(5), gates(5), gates(1), gates(1), make.random(5, size), make.random(5, size)};
      backend.gru_forward(cell);
      backend.gru_backward(
          {cell.gates, cell.recurrent_gates, cell.previous_hidden, make.random(5, size), make.random(5, size)});
    }
  });
}

TEST_P(Layers, AttentionWithAScorer) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int size : kAwkwardWidths) {
      const Spans spans{make.indices({0, 1, 0, 1}), make.indices({1, 35, 0, 35})};
      const AttentionMemory memory{make.random(36, size), make.random(36, size), spans, make.random(1, size)};
      const AttentionForward forward{memory, make.random(4, size), make.random(4, 37), make.random(4, size)};
      backend.attention_forward(forward);
      const AttentionBackward backward{
          memory,          forward.weights,     make.random(4, size), make.random(4, 37), make.random(4, size),
          forward.queries, make.random(4, size)};
      backend.attention_backward(backward);
      backend.attention_spread({{make.indices({0, 1, 3}), make.indices({0, 1, 3})},
                                spans.range(0, 2),
                                backward.score_gradient,
                                forward.queries,
                                memory.keys,
                                memory.scorer});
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
        backend.mix_distributions(logits, make.random(1, size), total, write);
        backend.zero(logits);
      }
      backend.blend(make.random(3, size), 0.25, make.random(3, size));
      backend.add_row_groups(make.random(3, size),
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
      const AttentionMemory memory{make.random(45, size), make.random(45, size), spans};
      const AttentionForward forward{memory, make.random(6, size, 0.5F), make.random(6, 40), make.random(6, size)};
      backend.attention_forward(forward);
      backend.attention_backward(
          {memory, forward.weights, make.random(6, size), make.random(6, 40), make.random(6, size)});
    }
  });
}

TEST_P(Layers, AttentionWithScoresThatWouldOverflow) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    const AttentionMemory memory{
        make.random(20, 1, 30), make.random(20, 1), {make.indices({0, 3}), make.indices({20, 17})}};
    backend.attention_forward({memory, make.random(2, 1, 300), make.random(2, 20), make.random(2, 1)});
  });
}

TEST_P(Layers, AttentionSpread) {
  expect_conformance(GetParam(), [](Backend& backend, Arguments& make) {
    for (const int size : kAwkwardWidths) {
      const RowGroups groups{make.indices({0, 1, 20, 23}), make.random_indices(23, 0, 29)};
      const Spans spans{make.indices({19, 0, 20}), make.indices({1, 19, 4})};
      backend.attention_spread({groups, spans, make.random(30, 19), make.random(30, size), make.random(24, size)});
    }
  });
}

}  // namespace
}  // namespace nmt::test
