"""Accumulation, warm-up, validation, early stopping, kept checkpoints and the average of the weights."""

import math
import re

from support import ProgramTest, read_safetensors

VALID = {"valid_src": "src", "valid_tgt": "tgt"}


class Updates(ProgramTest):
    def assert_close(self, actual, expected):
        self.assertTrue(all(abs(a - b) < 1e-5 for a, b in zip(actual, expected, strict=True)))

    def test_accumulated_batches_equal_one_large_batch(self):
        options = {"uneven_batches": True, "precision": "fp32", "end_epoch": 2}
        self.train(save_model="whole", max_batch_size=200, **options)
        self.assertIn("Iteration 1/1", self.train(max_batch_size=30, accum_count=7, **options).stdout)
        for name, (_, values) in self.checkpoint("whole")[1].items():
            self.assert_close(self.checkpoint()[1][name][1], values)

    def test_the_rate_warms_up(self):
        log = self.train(warmup_steps=4, max_steps=5, report_every=1).stdout
        self.assertEqual([float(rate) for rate in re.findall(r"LR (\S+)", log)], [0.25, 0.5, 0.75, 1, 1])

    def test_a_restart_clears_the_moments(self):
        self.train(optim="adam", start_decay_at=1, decay_method="restart")
        metadata, tensors = self.checkpoint()
        self.assertEqual(
            (metadata["training"]["updates"], max(tensors["optimizer.exp_avg_sq.generator.bias"][1])), (0, 0)
        )

    def test_the_average_is_what_validates_and_translates(self):
        self.train(save_model="before", max_steps=9, average_decay=0.5)
        self.train(max_steps=10, average_decay=0.5, valid_every=3, **VALID)
        self.train(save_model="plain", max_steps=10)
        earlier, now, plain = (self.checkpoint(prefix)[1] for prefix in ("before", "m", "plain"))
        self.assertEqual(now["optimizer.weight.generator.weight"], plain["generator.weight"])
        pairs = zip(earlier["generator.weight"][1], plain["generator.weight"][1], strict=True)
        self.assert_close(now["generator.weight"][1], [(a + b) / 2 for a, b in pairs])
        log = self.train(
            save_model="b",
            average_decay=0.01,
            optim="adam",
            learning_rate=0.02,
            end_epoch=5,
            validation_metric="bleu",
            **VALID,
        ).stdout
        scored = self.translate(
            model="b_checkpoint.safetensors", src="src", tgt="tgt", beam_size=1, max_sent_length=50, precision="auto"
        ).stderr
        self.assertAlmostEqual(
            float(re.findall(r"BLEU: (\S+)", log)[-1]), float(re.search(r"BLEU: (\S+)", scored)[1]), delta=0.011
        )


class WordCounts(ProgramTest):
    """-unigram_bias shows the counts that the sampled softmax draws by."""

    def counts(self, sizes, **options):
        """Trains on a file for each word, whose targets are only that word."""
        for word, size in sizes.items():
            self.write(word, f"{word}\n" * size)
        files = {"train_src": list(sizes), "train_tgt": list(sizes)}
        self.train(unigram_bias=True, learning_rate=0, max_steps=1, **files | options)
        metadata, tensors = self.checkpoint()
        bias = dict(zip(metadata["tgt_vocab"], tensors["generator.bias"][1], strict=True))
        return [round(5 * math.exp(bias[word] - bias["<unk>"]) - 5, -1) for word in (*sizes, "</s>")]

    def test_files_count_by_their_weights(self):
        self.assertEqual(self.counts({"a": 160, "b": 1440}), [160, 1440, 1600])
        self.assertEqual(self.counts({"a": 160, "b": 1440}, corpus_weights=[1, 1]), [800, 800, 1600])

    def test_the_end_of_a_large_corpus_counts_too(self):
        self.assertEqual(self.counts({"a": 1_000_000, "b": 250_000}), [800_000, 200_000, 1_000_000])


class Validation(ProgramTest):
    def test_early_stopping_keeps_the_best(self):
        log = self.train(
            end_epoch=0, valid_every=4, early_stopping=2, validation_metric="loss", valid_src="tgt", valid_tgt="src"
        ).stdout
        losses = [float(loss) for loss in re.findall(r"Validation loss: (\S+)", log)]
        self.assertEqual(losses.index(min(losses)), len(losses) - 3)
        self.assertIn("2 validations brought no new best", log)
        best = read_safetensors(self.folder / "m_best.safetensors")[0]["training"]
        self.assertAlmostEqual(best["best_cost"], min(losses), delta=1e-4)
        self.assertEqual(best["validations_since_best"], 0)

    def test_only_the_newest_checkpoints_are_kept_even_across_a_resume(self):
        self.train(end_epoch=3, keep_checkpoints=2)
        self.train(train_from="m_checkpoint.safetensors", continue_=True, end_epoch=4)
        self.assertEqual(self.saved(), [f"m_{name}.safetensors" for name in ("checkpoint", "epoch3", "epoch4")])

    def test_every_part_of_the_state_survives_a_resume(self):
        options = {
            "optim": "adadelta",
            "average_decay": 0.1,
            "accum_count": 2,
            "valid_every": 3,
            "warmup_steps": 9,
            "end_epoch": 2,
            "early_stopping": 50,
            **VALID,
        }
        self.train(save_model="whole", **options)
        self.train(max_steps=7, **options)
        self.train(train_from="m_checkpoint.safetensors", continue_=True, end_epoch=2)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])
        self.assertEqual(self.checkpoint()[0]["training"], self.checkpoint("whole")[0]["training"])


class Contradictions(ProgramTest):
    def test_they_are_refused_naming_both_options(self):
        for options, other in (
            ({"enc_layers": 3}, "bridge"),
            ({"share_decoder_embeddings": True}, "rnn_size"),
            (
                {"fix_word_vecs_dec": True, "share_decoder_embeddings": True, "word_vec_size": 16},
                "share_decoder_embeddings",
            ),
            ({"brnn_merge": "concat"}, "encoder_type"),
            ({"decay_method": "restart"}, "optim"),
            ({"feat_vec_size": 5}, "feat_merge"),
            ({"residual": True}, "layers"),
            ({"cudnn": "RNN", "gpuid": 1, "dropout_type": "variational"}, "dropout_type"),
            ({"early_stopping": 1}, "valid_src"),
            ({"learning_rate": 2, "optim": "adadelta"}, "optim"),
            ({"start_decay_at": 2, "optim": "adagrad"}, "optim"),
            ({"subword_type": "bpe"}, "subword_vocab_size"),
            ({"src_vocab_size": 9, "src_vocab": "src"}, "src_vocab"),
        ):
            with self.subTest(**options):
                self.assertLessEqual(
                    {next(iter(options)), other}, set(re.findall(r"-(\w+)", self.train(2, **options).stderr))
                )
