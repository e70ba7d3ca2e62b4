"""nmt.torch.load, which restates the model in PyTorch. The programs and the module must agree on every variant."""

import copy
import math
import pickle
import runpy
import sys
from unittest import mock

import torch
from support import ROOT, ProgramTest, command, read_safetensors
from test_variants import FIXTURES, write_initial_model

import nmt

torch.set_num_threads(1)


class Variants(ProgramTest):
    def test_a_ragged_batch_has_nmts_scores_and_gradients(self):
        step = {"optim": "sgd", "dropout": 0, "precision": "fp32", "max_steps": 1, "max_grad_norm": 0}
        step |= {"train_from": "before", "rnn_size": None, "word_vec_size": None, "uneven_batches": True}
        for fixture in FIXTURES:
            with self.subTest(fixture.stem):
                write_initial_model(self, fixture)
                pairs = self.lines("src"), self.lines("tgt")
                model = nmt.torch.load(self.folder / "before")
                ours = self.translate(model="before", src="src", tgt="tgt", score_only=True).stdout.splitlines()
                for score, line in zip(model.score(*pairs), ours, strict=True):
                    self.assertAlmostEqual(score, float(line.split()[0]), delta=1e-4)

                self.train(label_smoothing=0.1, **step)
                model(model.batch(*pairs), label_smoothing=0.1).backward()
                torch.optim.SGD(model.parameters(), lr=1).step()
                trained = nmt.torch.load(self.folder / "m").tensors()
                self.assertEqual(trained.keys(), self.checkpoint()[1].keys())
                for name, weight in model.tensors().items():
                    torch.testing.assert_close(weight, trained[name], rtol=0, atol=1e-5, msg=name)

    def test_the_fixtures_are_what_the_module_gives_with_nmts_dropout_masks(self):
        with mock.patch.dict("sys.modules", {"safetensors": mock.Mock(), "safetensors.torch": mock.Mock()}):
            tool = runpy.run_path(str(ROOT / "tools/make-fixtures"))
        for fixture in FIXTURES:
            tool["write_variant"](fixture.name, tool["DEFAULTS"] | tool["VARIANTS"][fixture.stem])
            made, stored = tool["save_file"].call_args.args[0], read_safetensors(fixture)[1]
            self.assertEqual(made.keys(), stored.keys())
            for name, (shape, values) in stored.items():
                torch.testing.assert_close(made[name], torch.tensor(values).view(shape), msg=f"{fixture.stem}: {name}")

    def test_variational_dropout_steps_through_a_ragged_batch_as_the_fused_layers_do(self):
        for fixture in FIXTURES:
            write_initial_model(self, fixture)
            model = nmt.torch.load(self.folder / "before")
            batch = model.batch(self.lines("src"), self.lines("tgt"))
            hardly = nmt._torch_network.Masks(1e-12, is_variational=True)
            torch.testing.assert_close(model(batch, masks=hardly), model(batch), msg=fixture.stem)


class Files(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("other", "\n".join(line.replace("e", "ij") for line in self.lines("tgt")))
        corpus = {"train_src": ["src", "src"], "train_tgt": ["tgt", "other"], "tgt_lang": ["fr", "nl"]}
        self.execute(command("nmt-train", **corpus, rnn_size=32, end_epoch=2, ensemble=2, save_model="m", threads=1))
        self.pairs = self.lines("src")[:40], self.lines("other")[:40]

    def assert_scores_as_nmt(self, model, path):
        scores = nmt.Translator(self.folder / path, precision="fp32").score(*self.pairs, tgt_lang="nl")
        for ours, theirs in zip(model.score(*self.pairs, tgt_lang="nl"), scores, strict=True):
            self.assertAlmostEqual(ours, theirs, delta=1e-4)

    def test_an_ensemble_with_subwords_and_languages_scores_trains_and_saves(self):
        model = nmt.torch.load(self.folder / "m")
        self.assert_scores_as_nmt(model, "m")
        before = sum(model.score(*self.pairs, tgt_lang="nl"))
        optimizer = torch.optim.Adam(model.train().parameters(), 0.01)
        for _ in range(10):
            optimizer.zero_grad()
            model(model.batch(*self.pairs, tgt_lang="nl")).backward()
            optimizer.step()
        self.assertGreater(sum(model.score(*self.pairs, tgt_lang="nl")), 0.9 * before)
        self.assertTrue(model.training)
        model.save(self.folder / "tuned.safetensors")
        self.assert_scores_as_nmt(pickle.loads(pickle.dumps(copy.deepcopy(model))), "tuned.safetensors")
        saved, best = (read_safetensors(self.folder / f"{name}.safetensors")[0] for name in ("tuned", "m_best"))
        self.assertEqual((saved["members"], saved["search"]), (2, best["search"]))
        self.execute(
            command(
                "nmt-train",
                train_from="tuned.safetensors",
                train_src="src",
                train_tgt="tgt",
                tgt_lang="fr",
                save_model="more",
                max_steps=1,
            )
        )

    def test_smaller_files_load_and_mistakes_lose_nothing(self):
        for precision in ("bf16", "int8"):
            self.execute(command("nmt-export", model="m", output=precision, precision=precision))
            self.assert_scores_as_nmt(nmt.torch.load(self.folder / precision), precision)
        model = nmt.torch.load(self.folder / "m")
        self.assertEqual(model.score([" "], ["le"], tgt_lang="fr"), [-math.inf])
        with self.assertRaisesRegex(nmt.UsageError, "several languages"):
            model.batch(["a"], ["b"])
        with self.assertRaisesRegex(nmt.UsageError, "would overwrite the model"):
            model.save(self.folder / "m_checkpoint.safetensors")
        model.generator.bias.data[0] = math.nan
        with self.assertRaisesRegex(nmt.Error, "generator.bias is no longer finite"):
            model.save(self.folder / "int8", overwrite=True)
        with self.assertRaises((nmt.Error, OSError)):
            nmt.torch.load(self.folder / "src")

    def test_the_guides_example(self):
        self.execute(
            command("nmt-train", train_src="src", train_tgt="tgt", rnn_size=32, end_epoch=1, save_model="en-de")
        )
        page = (ROOT / "docs/guides/pytorch-module.md").read_text()
        self.execute([sys.executable, "-c", page.split("```python")[1].split("```")[0]])
        self.assertEqual(len(self.translate("the cat", model="tuned.safetensors").stdout.splitlines()), 1)
