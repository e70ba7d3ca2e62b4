import os
import pty
import re
import resource
import subprocess
from decimal import Decimal

from support import TINY, ProgramTest, command

VALID = {"valid_src": "src", "valid_tgt": "tgt"}
PROFILE = (
    "profile: train:{total:T,encoder:{total:T,fwd:T,bwd:T},decoder:{total:T,fwd:T,bwd:{total:T,"
    "generator:{total:T,fwd:T,bwd:T},criterion:{total:T,fwd:T,bwd:T}}}},valid:T"
)


def profiles(log):
    return [
        list(map(Decimal, found)) for found in re.findall(re.escape(PROFILE).replace("T", "([-+.e0-9]+)") + "\n", log)
    ]


def assert_profile_is_sound(test, seconds):
    test.assertGreater(min(seconds), 0)
    for parent, (first, second) in {0: (1, 4), 1: (2, 3), 4: (5, 6), 6: (7, 10), 7: (8, 9), 10: (11, 12)}.items():
        test.assertLessEqual(seconds[first] + seconds[second], seconds[parent])


class Logs(ProgramTest):
    def test_lines_have_opennmts_form(self):
        log = self.train(report_every=5, precision="fp32", threads=2, **VALID).stdout
        for line in log.splitlines():
            self.assertRegex(line, r"^\[\d\d/\d\d/\d\d \d\d:\d\d:\d\d (INFO|WARNING)\] [ -~]+$")
        self.assertRegex(
            log, r"Epoch 1 ; Iteration 5/\d+ ; Optim SGD LR 1\.000000 ; Source tokens/s \d+ ; Perplexity \d+\.\d\d\n"
        )
        self.assertRegex(log, r"Back end: CPU .*, \S+, fp32, 2 threads")
        metadata, tensors = self.checkpoint()
        self.assertIn(f"source {len(metadata['src_vocab'])}, target {len(metadata['tgt_vocab'])}\n", log)
        self.assertIn(f"Parameters: {sum(len(values) for _, values in tensors.values()):,}\n", log)
        perplexity = re.search(r"Validation perplexity: (\d+\.\d\d)\n", log)[1]
        self.assertEqual(
            self.saved(), ["m_best.safetensors", "m_checkpoint.safetensors", f"m_epoch1_{perplexity}.safetensors"]
        )

    def test_each_epoch_has_a_profile_whose_children_fit_their_parents(self):
        for backend in ("cpu", "reference"):
            epochs = profiles(self.train(end_epoch=2, profiler=True, backend=backend, **VALID).stdout)
            self.assertEqual(len(epochs), 2)
            for seconds in epochs:
                assert_profile_is_sound(self, seconds)

    def test_a_run_that_stops_early_has_a_profile_too(self):
        self.assertEqual(profiles(self.train(max_steps=2, profiler=True, **VALID).stdout)[0][-1], 0)
        self.assertNotIn("profile", self.train().stdout)

    def test_a_terminal_gets_a_progress_bar(self):
        ours, theirs = pty.openpty()
        arguments = command("nmt-train", save_model="m", max_steps=3, **TINY)
        subprocess.run(arguments, cwd=self.folder, stdout=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
        screen = os.read(ours, 65536).decode()
        os.close(ours)
        os.close(theirs)
        self.assertRegex(screen, r"Epoch 1 \[[= ]+\] 1/\d+  [\d,]+ tokens/s  \d+:\d\d left\r\x1b\[K")


class Options(ProgramTest):
    def test_each_option_changes_the_weights(self):
        self.train(end_epoch=2)
        usual = self.checkpoint()[1]["generator.weight"]
        self.train(end_epoch=2)
        self.assertEqual(self.checkpoint()[1]["generator.weight"], usual)
        changes = {
            "seed": 1, "dropout": 0.1, "label_smoothing": 0.1, "max_grad_norm": 0.1, "learning_rate": 0.5,
            "optim": "adam", "max_tokens": 40, "uneven_batches": True, "param_init": 0.2, "start_decay_at": 1,
            "encoder_type": "dbrnn", "layers": 1, "src_vocab_size": 20, "tgt_words_min_frequency": 9,
            "src_seq_length": 8, "start_epoch": 2,
        }  # fmt: skip
        for name, value in changes.items():
            with self.subTest(name):
                self.train(end_epoch=2, **{name: value})
                self.assertNotEqual(self.checkpoint()[1]["generator.weight"], usual)

    def test_the_rate_decays_until_its_minimum(self):
        log = self.train(
            end_epoch=0, start_decay_at=2, learning_rate_decay=0.5, min_learning_rate=0.2, save_every_epochs=3
        )
        self.assertEqual(re.findall(r"LR (\S+)", log.stdout), ["1.000000", "1.000000", "0.500000", "0.250000"])
        self.assertEqual(self.saved(), [f"m_{name}.safetensors" for name in ("checkpoint", "epoch3", "epoch4")])

    def test_a_saved_configuration_repeats_the_run(self):
        self.train(save_config="run.yaml", optim="adam", seed=7)
        self.execute(command("nmt-train", config="run.yaml", save_model="again"))
        self.assertEqual(self.checkpoint("again")[1], self.checkpoint()[1])


class Resuming(ProgramTest):
    def resume(self, status=0, **options):
        return self.execute(
            command("nmt-train", train_from="m_checkpoint.safetensors", continue_=True, **options), status
        )

    def test_stopping_and_continuing_changes_no_bit(self):
        for optim in ("sgd", "adam"):
            options = {"optim": optim, "end_epoch": 3, "start_decay_at": 1, **VALID}
            batches = int(re.search(r"Batches: (\d+)", self.train(save_model="whole", **options).stdout)[1])
            self.train(max_steps=7, **options)
            self.assertEqual(self.checkpoint()[0]["training"]["step"], 7)
            self.resume(max_steps=batches)
            self.resume(max_steps=batches + 3)
            self.resume()
            self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])
            self.assertEqual(self.checkpoint()[0]["training"], self.checkpoint("whole")[0]["training"])

    def test_without_continue_the_count_restarts_and_the_corpus_may_change(self):
        self.train(max_steps=7, dropout=0.1)
        arguments = {"train_src": "tgt", "train_tgt": "src", "save_model": "new", "max_steps": 2}
        self.execute(command("nmt-train", train_from="m_checkpoint.safetensors", **arguments))
        metadata = self.checkpoint("new")[0]
        self.assertEqual(metadata["training"]["step"], 2)
        self.assertEqual(metadata["src_vocab"], self.checkpoint()[0]["src_vocab"])
        self.assertEqual((metadata["options"]["rnn_size"], metadata["options"]["dropout"]), (16, 0.1))

    def test_a_finished_run_says_so_and_can_be_extended(self):
        self.train()
        self.assertIn("Nothing to train: epoch 1 is done, and -end_epoch is 1", self.resume().stdout)
        self.assertRegex(self.resume(end_epoch=2, learning_rate=0.25).stdout, r"Epoch 2 .* LR 0\.250000")

    def test_what_contradicts_the_run_is_named(self):
        self.train(max_steps=2)
        self.assertIn("-rnn_size 32 (it has 16)", self.resume(2, rnn_size=32).stderr)
        self.assertIn("-optim adam (it has sgd)", self.resume(2, optim="adam").stderr)
        self.assertIn("-src_vocab_size 5 (it has 50000)", self.resume(2, src_vocab_size=5).stderr)
        self.assertIn("not the pairs that it was trained on", self.resume(1, train_src="tgt").stderr)


class Faults(ProgramTest):
    def test_bad_input_is_refused_before_training(self):
        (self.folder / "short").write_text("un\ndeux\n")
        for status, message, options in (
            (1, "cannot read missing: No such file", {"train_src": "missing"}),
            (1, "cannot read missing: No such file", {"valid_src": "src", "valid_tgt": "missing"}),
            (1, "cannot read missing: No such file", {"train_from": "missing"}),
            (1, "src has 200 lines but short has 2", {"train_tgt": "short"}),
            (1, "-save_model: cannot write src/m_checkpoint", {"save_model": "src/m"}),
            (1, "cannot write nowhere/c", {"save_config": "nowhere/c"}),
            (2, "unknown option -rnn_sise", {"rnn_sise": 3}),
            (2, "-dropout takes", {"dropout": 1.5}),
            (2, "-save_model is required", {"save_model": None}),
            (2, "-continue needs -train_from", {"continue_": True}),
            (2, "-valid_src and -valid_tgt", {"valid_src": "src"}),
            (2, "must be even", {"rnn_size": 7, "encoder_type": "dbrnn", "brnn_merge": "concat"}),
            (2, "-precision tf32 needs -gpuid", {"precision": "tf32"}),
            (2, "-cudnn RNN needs -gpuid", {"cudnn": "RNN"}),
            (2, "no -precision bf16", {"backend": "reference", "precision": "bf16"}),
        ):
            with self.subTest(message):
                result = self.train(status, **options)
                self.assertIn(message, result.stderr)
                self.assertNotIn("Iteration", result.stdout)
                self.assertEqual(self.saved(), [])

    def test_a_diverged_run_stops_and_saves_nothing(self):
        self.assertIn("Lower -learning_rate", self.train(1, learning_rate=1e30, max_grad_norm=0).stderr)
        self.assertEqual(self.saved(), [])

    def test_a_failed_save_leaves_the_previous_checkpoint(self):
        self.train(max_steps=1)
        before = self.checkpoint()
        arguments = command("nmt-train", save_model="m", max_steps=2, overwrite=True, **TINY)
        result = self.execute(
            arguments, 1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))
        )
        self.assertIn("cannot write m_checkpoint.safetensors: File too large", result.stderr)
        self.assertEqual(self.checkpoint(), before)
        self.assertEqual(self.saved(), ["m_checkpoint.safetensors"])
