"""Each model option against PyTorch's scores and updates, which tools/make-fixtures wrote."""

import random
from array import array

from support import ROOT, ProgramTest, command, read_safetensors, write_safetensors

FIXTURES = sorted((ROOT / "tests/fixtures/variants").glob("*.safetensors"))
RUN_OPTIONS = [
    "optim",
    "max_steps",
    "seed",
    "learning_rate",
    "adam_beta1",
    "adam_beta2",
    "weight_decay",
    "decay",
    "end_epoch",
]


def initial_values(name, count):
    values = random.Random(name)
    return array("f", (values.uniform(-0.9, 0.9) for _ in range(count)))


def sentence(metadata, pair, side):
    columns = [[metadata["words"][i] for i in metadata["pairs"][pair][side]]]
    if "features" in metadata:
        features = zip(metadata["features"][side], metadata["labels"][pair][side], strict=True)
        columns += [[labels[i] for i in ids] for labels, ids in features]
    return " ".join(map("\uffe8".join, zip(*columns, strict=True)))


def write_initial_model(test, fixture):
    """Writes the fixture's pairs as `src` and `tgt`, and its model before the updates as `before`."""
    metadata, expected = read_safetensors(fixture)
    words, options = metadata["words"], metadata["options"]
    stored = {"format_version": 1, "options": options, "src_vocab": words, "tgt_vocab": words}
    for side, name in enumerate(("src", "tgt")):
        test.write(name, "".join(sentence(metadata, pair, side) + "\n" for pair in range(len(metadata["pairs"]))))
        if "features" in metadata:
            stored |= {f"{name}_feature_{j}_vocab": labels for j, labels in enumerate(metadata["features"][side], 1)}
            stored |= {"text_rules": 3, "time_shift_feature": options.get("time_shift_feature", True)}
    before = {name: (shape, initial_values(name, len(values))) for name, (shape, values) in expected.items()}
    write_safetensors(test.folder / "before", stored, before)
    return before


def assert_matches_pytorch(test, fixture, **runtime):
    metadata, expected = read_safetensors(fixture)
    options, before = metadata["options"], write_initial_model(test, fixture)
    lines = test.translate_to_json(model="before", src="src", tgt="tgt", max_sent_length=1, **runtime)
    for line, score in zip(lines, metadata["scores"], strict=True):
        test.assertAlmostEqual(line["gold_score"], score, delta=1e-4)

    run = {name: options.get(name) for name in RUN_OPTIONS} | {"max_grad_norm": 0, "precision": "fp32"}
    test.execute(
        command(
            "nmt-train",
            train_src="src",
            train_tgt="tgt",
            train_from="before",
            uneven_batches=True,
            save_model=fixture.stem,
            **run,
            **runtime,
        )
    )
    for name, (_, actual) in test.checkpoint(fixture.stem)[1].items():
        if name.startswith("optimizer."):
            continue
        change = max(abs(a - b) for a, b in zip(before[name][1], expected[name][1], strict=True))
        test.assertTrue(
            all(abs(a - b) <= 1e-3 * change + 2e-7 for a, b in zip(actual, expected[name][1], strict=True)), name
        )
    for path in test.folder.glob(f"{fixture.stem}_*"):
        path.unlink()


class Variants(ProgramTest):
    def test_scores_and_updates_match_pytorch(self):
        self.assertGreaterEqual(len(FIXTURES), 20)
        for fixture in FIXTURES:
            for backend in ("cpu", "reference"):
                with self.subTest(fixture.stem, backend=backend):
                    assert_matches_pytorch(self, fixture, backend=backend)
