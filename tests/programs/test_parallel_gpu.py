"""Several processes on emulated GPUs, whose gradients go through the emulated NCCL."""

from launcher import LauncherTest
from test_emulated_gpu import emulated

SMALL = {"max_batch_size": 70, "layers": 1, "valid_src": None, "valid_tgt": None}


class Nccl(LauncherTest):
    def test_two_gpus_match_one_cpu_with_three_batches(self):
        with emulated(devices=2):
            log = self.assert_matches_one_process(2, {"gpuid": [2, 1], "profiler": True}, sampled_softmax=9, **SMALL)
        self.assertIn("GPU 2 (emulated", log)
        self.assertIn("train.communication", log)

    def test_a_split_and_tied_generator_matches_one_cpu(self):
        tied = {"share_decoder_embeddings": True, "word_vec_size": 16, "label_smoothing": 0.1, "max_grad_norm": 0.5}
        with emulated(devices=2):
            self.assert_matches_one_process(2, {"gpuid": [1, 2], "split_generator": True}, **tied, **SMALL)

    def test_a_sum_that_hangs_ends_the_job(self):
        with emulated(devices=2, hang=1):
            result = self.train_together(2, 1, gpuid=[1, 2], comm_timeout=3, **SMALL)
        self.assertIn("NCCL could not sum gradients within -comm_timeout", result.stderr)
