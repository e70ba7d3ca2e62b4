"""nmt-train -sparse_gradient."""

import re

from support import VALID, ProgramTest

SPARSE = {"sparse_gradient": True}
CONTINUED = {"train_from": "m_checkpoint.safetensors", "continue_": True}


def perplexities(log):
    return [float(number) for number in re.findall(r"[Pp]erplexity:? ([\d.]+)", log)]


def node_at(record, path):
    node = record["epochs"][0]["tree"][0]
    for name in path.split("."):
        (node,) = (child for child in node["children"] if child["name"] == name)
    return node


class SparseGradient(ProgramTest):
    def setUp(self):
        """Each target gains words of its own, so that most probabilities are small."""
        super().setUp()
        lines = (line + "".join(f" w{i}.{j}" for j in range(6)) for i, line in enumerate(self.lines("tgt")))
        self.write("tgt", "\n".join(lines) + "\n")

    def largest_difference(self, *prefixes):
        ours, theirs = (self.checkpoint(prefix)[1] for prefix in prefixes)
        return max(abs(a - b) for name in ours for a, b in zip(ours[name][1], theirs[name][1], strict=True))

    def test_the_loss_is_exact_and_the_model_learns_as_well(self):
        options = {"report_every": 1, "optim": "adam", "learning_rate": 0.02, "end_epoch": 3, "label_smoothing": 0.1}
        options |= {"share_decoder_embeddings": True, "word_vec_size": 16} | VALID
        for precision in ("fp32", "bf16", "int8"):
            dense = perplexities(self.train(precision=precision, **options).stdout)
            sparse = perplexities(self.train(precision=precision, **options | SPARSE).stdout)
            self.assertEqual(sparse[0], dense[0])
            self.assertNotEqual(sparse[-1], dense[-1])
            self.assertLess(sparse[-1], 1.1 * dense[-1])

    def test_a_stopped_run_resumes_to_the_same_weights(self):
        self.train(save_model="whole", dropout=0, end_epoch=2, **SPARSE)
        self.train(dropout=0, end_epoch=2, max_steps=5, **SPARSE)
        self.assertIn("; Sparse gradient", self.train(max_steps=0, end_epoch=2, **CONTINUED).stdout)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])

    def test_every_thread_count_and_the_reference_draw_the_same_entries(self):
        options = {"precision": "fp32", "max_steps": 2}
        self.train(save_model="dense", **options)
        self.train(save_model="reference", backend="reference", **options | SPARSE)
        noise = self.largest_difference("dense", "reference")
        for threads in (1, 3):
            self.train(threads=threads, **options | SPARSE)
            self.assertLess(self.largest_difference("m", "reference"), noise / 100)

    def test_a_preset_keeps_the_loss_exact(self):
        log = self.train(preset="fast", max_steps=1, report_every=1, **SPARSE).stdout
        self.assertIn("; Sparse gradient", log)
        self.assertNotRegex(log, "[Ss]ampled.softmax")

    def test_the_profile_names_it_and_counts_only_its_entries(self):
        self.write("log", self.train(profiler=True, profiler_output="sparse.json", **SPARSE).stdout)
        self.train(profiler_output="dense.json")
        sparse, dense = self.read_json("sparse.json"), self.read_json("dense.json")
        forward, backward = "decoder.bwd.generator.fwd", "decoder.bwd.generator.bwd"
        self.assertEqual(node_at(sparse, forward)["operations"], node_at(dense, forward)["operations"])
        share = node_at(sparse, backward)["operations"] / node_at(dense, backward)["operations"]
        self.assertTrue(50 < share * sparse["model"]["target_words"] < 130, share)
        for name in ("sparse.json", "log"):
            self.assertIn("SPARSE gradient", self.profile_tool("show", name).stdout)
        self.assertNotIn("SPARSE", self.profile_tool("show", "dense.json").stdout)
