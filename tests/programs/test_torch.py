"""nmt.torch on real PyTorch. The checks count calls and paths, and no times."""

import re
import subprocess
import sys
from collections import OrderedDict

import torch
from support import ROOT, ProgramTest
from torch import nn
from torch.utils.checkpoint import checkpoint

import nmt


class Translator(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.ModuleDict({"embedding": nn.Embedding(20, 8), "rnn": nn.GRU(8, 8)})
        self.decoder = nn.Sequential(nn.Linear(8, 8), nn.Tanh())
        self.generator = nn.Linear(8, 20)

    def forward(self, words):
        states, _ = self.encoder["rnn"](self.encoder["embedding"](words))
        return self.generator(self.decoder(states).sin())


def paths_of(profile, ending):
    return {row["path"].split(".autograd::")[0] for row in profile.rows() if row["path"].endswith(ending)}


class Modules(ProgramTest):
    def setUp(self):
        super().setUp()
        self.model = Translator()
        self.optimizer = torch.optim.SGD(self.model.parameters(), 0.1)

    def step(self):
        words = torch.randint(20, (5, 3))
        nn.functional.cross_entropy(self.model(words).flatten(0, 1), words.flatten()).backward()
        self.optimizer.step()

    def test_each_backward_operator_lies_under_the_attribute_that_made_it(self):
        with nmt.torch.profile(self.model) as profile:
            self.step()
            self.step()
        for operator, path in (
            ("EmbeddingBackward0", "encoder.bwd.embedding"),
            ("SinBackward0", "(model).bwd"),
            ("NllLossBackward0", "criterion.bwd"),
        ):
            self.assertEqual(paths_of(profile, operator), {f"train.{path}"})
        owners = {
            f"train.{path}" for path in ("encoder.bwd.embedding", "encoder.bwd.rnn", "decoder.bwd.0", "generator.bwd")
        }
        self.assertEqual(paths_of(profile, "AccumulateGrad"), owners)
        self.assertEqual((profile["train.generator.fwd"].calls, profile["train.decoder.fwd.1"].calls), (2, 2))
        self.assertIn("train.optimizer.Optimizer.step#SGD.step", profile)

    def test_it_compares_with_a_record_and_its_trace_gives_the_same_tree(self):
        self.train(profiler_output="nmt.json")
        with nmt.torch.profile(self.model, trace=self.folder / "trace.json.gz") as profile:
            self.step()
            profile.count(source_tokens=15, target_tokens=15)
        profile.save(self.folder / "torch.json")
        self.assertEqual(nmt.read_profile(self.folder / "trace.json.gz").rows(), profile.rows())
        figures = nmt.compare(self.folder / "nmt.json", self.folder / "torch.json").figures
        values = {node["path"]: node["values"][1] for node in figures["nodes"]}
        self.assertAlmostEqual(
            values["train.decoder.bwd.generator.bwd"], 1e6 * profile["train.generator.bwd"].seconds / 15
        )
        self.assertIn("trained different models", figures["notes"][0])
        self.assertNotRegex(self.profile_tool("show", "torch.json").stdout, r" -(layers|tgt_vocab_size|advise)")

    def test_checkpointing_keeps_each_modules_work(self):
        for reentrant in (False, True):
            with nmt.torch.profile(self.model) as profile:
                for _ in range(3):
                    inputs = torch.ones(2, 8, requires_grad=True)
                    self.model.generator(
                        checkpoint(self.model.decoder, inputs, use_reentrant=reentrant)
                    ).sum().backward()
                    self.optimizer.step()
            self.assertEqual(paths_of(profile, "TanhBackward0"), {"train.decoder.bwd.1"})
            self.assertEqual((profile["train.decoder.fwd"].calls, "train.optimizer" in profile), (3, True))

    def test_shared_recursive_and_nested_modules(self):
        class Recursive(nn.Sequential):
            def forward(self, x, depth=2):
                return self[0](self(x, depth - 1) if depth else x)

        shared = nn.Linear(4, 4)
        decoder = nn.Sequential(OrderedDict(shared=shared, generator=nn.Linear(4, 4)))
        model = nn.Sequential(OrderedDict(encoder=Recursive(shared), decoder=decoder))
        with nmt.torch.profile(model) as profile:
            model(torch.ones(4, 4)).sum().backward()
        paths = ("encoder.fwd.0", "decoder.fwd.shared", "generator.fwd")
        self.assertEqual([profile[f"train.{path}"].calls for path in paths], [3, 1, 1])

    def test_the_guides_script(self):
        class Guided(Translator):
            def forward(self, source, target):
                return super().forward(source).flatten(0, 1)

        model, words = Guided(), torch.tensor([[1, 2], [3, 0]])
        names = {"torch": torch, "model": model, "batches": [(words, words, words.flatten())] * 2}
        names["optimizer"] = torch.optim.SGD(model.parameters(), 0.1)
        script = re.search(r"```python\n(.*?)```", (ROOT / "docs/guides/pytorch.md").read_text(), re.DOTALL)[1]
        exec(script.replace("pytorch.json", str(self.folder / "pytorch.json")), names)
        self.assertIn("2 batches, 6 source and 6 target tokens", self.profile_tool("show", "pytorch.json").stdout)

    def test_an_exception_passes_through_and_leaves_the_model_as_it_was(self):
        with self.assertRaises(IndexError), nmt.torch.profile(self.model) as profile:
            self.model(torch.tensor([[99]]))
        self.assertFalse(
            [module for module in self.model.modules() if module._forward_hooks or module._forward_pre_hooks]
        )
        with self.assertRaisesRegex(nmt.Error, "once its with block has ended"):
            profile.rows()

    def test_the_package_needs_no_pytorch(self):
        subprocess.run([sys.executable, "-c", "import nmt, sys; assert 'torch' not in sys.modules"], check=True)
