"""-split_generator, against one process that holds the whole model."""

import re

from launcher import OPTIONS, LauncherTest

SPLIT = {"split_generator": True}
TIED = {"share_decoder_embeddings": True, "word_vec_size": 16}


class Split(LauncherTest):
    def test_three_ranks_with_words_and_batches_that_they_do_not_divide(self):
        log = self.assert_matches_one_process(3, SPLIT, dropout=0.3, label_smoothing=0.1, max_grad_norm=0.5)
        self.assertIn("Batches: 13 for training", log)
        self.assertNotEqual(len(self.checkpoint()[0]["tgt_vocab"]) % 3, 0)

    def test_tied_embeddings_with_moments_an_average_and_accumulation(self):
        self.assert_matches_one_process(
            3, SPLIT, accum_count=2, optim="adadelta", average_decay=0.1, unigram_bias=True, param_init=0, **TIED
        )

    def test_validation_by_translation_with_word_features(self):
        self.add_labels("tgt", len)
        log = self.assert_matches_one_process(2, SPLIT, validation_metric="chrf")
        self.assertGreater(float(re.findall(r"chrF: (\S+)", log)[-1]), 1)

    def test_a_sparse_gradient_with_fixed_word_vectors(self):
        self.write(
            "vectors", "".join(f"{word} {len(word) / 9} 1\n" for word in set(" ".join(self.lines("tgt")).split()))
        )
        self.assert_matches_one_process(
            2, SPLIT, sparse_gradient=True, pre_word_vecs_dec="vectors", fix_word_vecs_dec=True, param_init=0
        )

    def test_a_run_resumes_on_another_number_of_ranks(self):
        options = {"optim": "adadelta", "dropout": 0.3, "end_epoch": 2}
        self.train(**OPTIONS | options, save_model="alone", accum_count=6)
        self.train_together(3, **options | SPLIT, accum_count=2, max_steps=2)
        self.train_together(2, **options, resume=True, overwrite=None, max_steps=0)
        self.assertTrue(self.checkpoint()[0]["options"]["split_generator"])
        self.assert_close_tensors("m", "alone")

    def test_fine_tuning_on_new_words(self):
        self.train(save_model="old")
        self.write("tgt", "".join(f"{line} new{i % 7}\n" for i, line in enumerate(self.lines("tgt"))))
        self.assert_matches_one_process(2, SPLIT, train_from="old_checkpoint.safetensors", update_vocab="merge")

    def test_a_preset_leaves_out_the_sampled_softmax_which_is_refused(self):
        self.assertIn("-sampled_softmax 9", self.train_together(2, 2, sampled_softmax=9, **SPLIT).stderr)
        self.assertIn("for each of the 2", self.train_together(2, 2, tgt_vocab_size=3, **SPLIT).stderr)
        log = self.train_together(2, preset="fast", max_batch_size=None, **SPLIT).stdout
        self.assertNotIn("-sampled_softmax", log)
        self.assertIn("Search is now", log)

    def test_a_rank_plans_for_its_own_words_and_sends_less(self):
        self.write(
            "tgt", "".join(" ".join(f"w{i}x{j}" for j in range(20)) + "\n" for i in range(len(self.lines("src"))))
        )
        records = []
        for split in (False, True):
            self.train_together(2, split_generator=split, profiler_output="record.json", valid_src=None, valid_tgt=None)
            records.append(self.read_json("record.json"))
        whole, split = (next(kind for kind in one["memory"] if kind["name"] == "weights")["bytes"] for one in records)
        self.assertLess(split, 0.6 * whole)
        whole, split = (one["epochs"][0]["update_bytes"] for one in records)
        self.assertLess(split, 0.5 * whole)
