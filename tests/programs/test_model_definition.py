"""Holds the programs to the manual's model and checkpoint layout, restated here in plain Python.

The kernel tests prove that the back ends agree with each other. These prove what they agree on: gate order, the
order of joined inputs, and the names under which PyTorch finds each tensor.
"""

import math
import random
from array import array

from support import ProgramTest, command, write_safetensors

WORDS = ["<blank>", "<unk>", "<s>", "</s>", "a", "b", "c"]
SIZE, VECTOR, LAYERS = 4, 3, 2
PAIRS = [("a b c a", "c b"), ("c", "a a b c"), ("b new", "new")]


def shapes(suffixes):
    size = SIZE // len(suffixes)
    result = {f"{side}.embedding.weight": [len(WORDS), VECTOR] for side in ("encoder", "decoder")}
    for k in range(LAYERS):
        cells = [(f"encoder.rnn.{{}}_l{k}{suffix}", SIZE if k else VECTOR, size) for suffix in suffixes]
        for name, inputs, units in [*cells, (f"decoder.cells.{k}.{{}}", SIZE if k else VECTOR + SIZE, SIZE)]:
            result |= {name.format("weight_ih"): [4 * units, inputs], name.format("weight_hh"): [4 * units, units]}
            result |= {name.format("bias_ih"): [4 * units], name.format("bias_hh"): [4 * units]}
    result |= {"decoder.attention_query.weight": [SIZE, SIZE], "decoder.attention_out.weight": [SIZE, 2 * SIZE]}
    return result | {"generator.weight": [len(WORDS), SIZE], "generator.bias": [len(WORDS)]}


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def softmax(scores):
    return [math.exp(score) / sum(map(math.exp, scores)) for score in scores]


class PlainModel:
    def __init__(self, tensors, suffixes):
        self.suffixes = suffixes
        self.rows = {
            name: [list(values[i : i + shape[-1]]) for i in range(0, len(values), shape[-1])]
            for name, (shape, values) in tensors.items()
        }

    def times(self, name, vector):
        return [dot(row, vector) for row in self.rows[name]]

    def cell(self, name, x, h, c):
        terms = [self.times(name.format("weight_ih"), x), self.times(name.format("weight_hh"), h)]
        terms += self.rows[name.format("bias_ih")] + self.rows[name.format("bias_hh")]
        z, n = [sum(term) for term in zip(*terms, strict=True)], len(h)
        gate = [1 / (1 + math.exp(-value)) for value in z]
        c = [gate[n + j] * c[j] + gate[j] * math.tanh(z[2 * n + j]) for j in range(n)]
        return [gate[3 * n + j] * math.tanh(c[j]) for j in range(n)], c

    def encode(self, ids):
        rows, states = [self.rows["encoder.embedding.weight"][i] for i in ids], []
        for k in range(LAYERS):
            outputs, last_h, last_c = [[] for _ in ids], [], []
            for suffix in self.suffixes:
                h = c = [0.0] * (SIZE // len(self.suffixes))
                for t in sorted(range(len(ids)), reverse=bool(suffix)):
                    h, c = self.cell(f"encoder.rnn.{{}}_l{k}{suffix}", rows[t], h, c)
                    outputs[t] += h
                last_h, last_c = last_h + h, last_c + c
            rows = outputs
            states.append((last_h, last_c))
        return rows, states

    def log_prob(self, source, target):
        source, target = ([WORDS.index(w) if w in WORDS else 1 for w in text.split()] for text in (source, target))
        context, states = self.encode(source)
        total, output = 0.0, [0.0] * SIZE
        for word, following in zip([2, *target], [*target, 3], strict=True):
            x = self.rows["decoder.embedding.weight"][word] + output
            for k in range(LAYERS):
                states[k] = self.cell(f"decoder.cells.{k}.{{}}", x, *states[k])
                x = states[k][0]
            weights = softmax([dot(row, self.times("decoder.attention_query.weight", x)) for row in context])
            summary = [dot(weights, column) for column in zip(*context, strict=True)]
            output = [math.tanh(value) for value in self.times("decoder.attention_out.weight", summary + x)]
            logits = map(sum, zip(self.times("generator.weight", output), self.rows["generator.bias"][0], strict=True))
            total += math.log(softmax(list(logits))[following])
        return total


class Definition(ProgramTest):
    def check(self, encoder_type, suffixes):
        draw = random.Random(1).uniform
        tensors = {
            name: (shape, array("f", (draw(-1, 1) for _ in range(math.prod(shape)))))
            for name, shape in shapes(suffixes).items()
        }
        options = {"rnn_size": SIZE, "word_vec_size": VECTOR, "encoder_type": encoder_type, "brnn_merge": "concat"}
        metadata = {"format_version": 1, "options": options, "src_vocab": WORDS, "tgt_vocab": WORDS}
        write_safetensors(self.folder / "bare", metadata, tensors)
        for side, name in enumerate(("src", "tgt")):
            (self.folder / name).write_text("".join(pair[side] + "\n" for pair in PAIRS))

        model = PlainModel(tensors, suffixes)
        for line, pair in zip(self.translate_to_json(model="bare", src="src", tgt="tgt"), PAIRS, strict=True):
            self.assertAlmostEqual(line["gold_score"], model.log_prob(*pair), delta=1e-4)
            best = line["hypotheses"][0]
            self.assertAlmostEqual(best["score"], model.log_prob(pair[0], best["text"]), delta=1e-3)

        # One SGD step of rate 1 moves each weight by the slope of the mean log-probability of a sentence.
        step = {
            "optim": "sgd",
            "uneven_batches": True,
            "dropout": 0,
            "precision": "fp32",
            "max_steps": 1,
            "max_grad_norm": 0,
        }
        self.execute(command("nmt-train", train_from="bare", train_src="src", train_tgt="tgt", save_model="m", **step))
        trained = self.checkpoint()[1]
        self.assertEqual({name: shape for name, (shape, _) in trained.items()}, shapes(suffixes))
        for name, rows in model.rows.items():
            original, means = rows[-1][-1], []
            for shift in (1e-5, -1e-5, 0):
                rows[-1][-1] = original + shift
                means.append(sum(model.log_prob(*pair) for pair in PAIRS) / len(PAIRS))
            self.assertAlmostEqual(trained[name][1][-1] - original, (means[0] - means[1]) / 2e-5, delta=2e-6, msg=name)

    def test_one_direction(self):
        self.check("rnn", [""])

    def test_two_directions(self):
        self.check("dbrnn", ["", "_reverse"])
