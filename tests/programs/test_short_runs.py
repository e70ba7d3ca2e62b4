"""The linear decay, AdamW and the unigram bias."""

import math
import re
from collections import Counter

from support import ProgramTest

CONTINUED = {"train_from": "m_checkpoint.safetensors", "continue_": True}
FOUR_UPDATES = {"max_batch_size": 50, "uneven_batches": True, "report_every": 1}


def rates(log):
    return [float(rate) for rate in re.findall(r"LR (\S+)", log)]


class LinearDecay(ProgramTest):
    def test_it_spans_the_epochs_and_max_steps_only_interrupts_it(self):
        log = self.train(
            decay="linear", decay_share=0.5, start_epoch=3, end_epoch=4, max_steps=6, **FOUR_UPDATES
        ).stdout
        log += self.train(end_epoch=None, **FOUR_UPDATES | CONTINUED).stdout
        self.assertEqual(rates(log), [1, 1, 1, 1, 1, 0.75, 0.5, 0.25])
        self.assertNotIn("moves the end", log)

    def test_a_later_end_raises_the_rate_and_says_so(self):
        self.train(decay="linear", **FOUR_UPDATES)
        log = self.train(end_epoch=2, **FOUR_UPDATES | CONTINUED).stdout
        self.assertIn("moves the end of the linear decay, so the rate goes on from 0.5", log)
        self.assertEqual(rates(log), [0.5, 0.375, 0.25, 0.125])


class UnigramBias(ProgramTest):
    def test_a_new_model_predicts_the_smoothed_frequencies(self):
        self.train(unigram_bias=True, learning_rate=0, max_steps=1)
        metadata, tensors = self.checkpoint()
        counts = Counter(word for line in self.lines("tgt") for word in [*line.split(), "</s>"])
        biases = tensors["generator.bias"][1]
        total = sum(map(math.exp, biases))
        for word, bias in zip(metadata["tgt_vocab"], biases, strict=True):
            self.assertAlmostEqual(math.exp(bias) / total, (counts[word] + 5) / (counts.total() + 5 * len(biases)), 6)

    def test_it_cannot_apply_to_trained_weights(self):
        self.train()
        error = self.train(2, train_from="m_checkpoint.safetensors", save_model="n", unigram_bias=True).stderr
        self.assertIn("-unigram_bias", error)


class Together(ProgramTest):
    def test_a_resume_is_exact(self):
        options = FOUR_UPDATES | {"end_epoch": 2, "optim": "adam", "adam_beta1": 0.8, "weight_decay": 0.1}
        options |= {"decay": "linear", "unigram_bias": True, "sampled_softmax": 5}
        self.train(save_model="whole", **options)
        self.train(max_steps=3, **options)
        for steps in (6, 0):
            self.train(max_steps=steps, end_epoch=None, max_batch_size=None, **CONTINUED)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])

    def test_options_that_could_have_no_effect_are_refused(self):
        for options, message in (
            ({"decay": "linear", "end_epoch": 0}, "-decay linear counts back"),
            ({"decay": "linear", "start_decay_at": 3}, "needs another -decay than linear"),
            ({"decay_share": 0.5}, "needs -decay linear"),
            ({"weight_decay": 0.1}, "needs -optim adam"),
            ({"optim": "adam", "weight_decay": 2, "learning_rate": 0.5}, "would erase the weights"),
        ):
            self.assertIn(message, self.train(2, **options).stderr)
