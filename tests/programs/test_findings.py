"""What nmt-profile show says of one run."""

from records import RecordTest, node
from support import ROOT


class Roofline(RecordTest):
    def test_each_node_is_set_against_its_own_bound(self):
        text = self.profile_tool("show", self.record("run")).stdout
        for row in (
            r"generator +60.000 +50.0 +10 +compute +33% +40.000",
            r"optimizer +10.000 +20 +memory +80% +2.000",
            r"recurrence +20.000 +10.0 +3000 +latency +15% +17.000",
            r"train +100.000 .* compute +31% +69.000",
        ):
            self.assertRegex(text, row)
        self.assertIn("encoder.recurrence is far below its latency bound, at 15%", text)
        self.assertIn("it cannot take less than 31 s", text)
        self.assertNotIn("optimizer is far below", text)
        self.assertTrue(text.splitlines()[-1].startswith("- "))

    def test_a_node_that_beats_the_bandwidth_from_a_cache_can_save_nothing(self):
        text = self.profile_tool("show", self.record("run", hardware={"bytes_per_second": 1e7})).stdout
        self.assertRegex(text, r"optimizer .* memory +100% +0.000")

    def test_the_first_releases_record_shows_its_tree_and_says_that_it_has_no_roofline(self):
        text = self.profile_tool("show", ROOT / "tests/fixtures/ac4251d/record.json").stdout
        self.assertRegex(text, r"(?s)\n +generator .*The largest cost is .*This profile has no roofline")
        self.assertNotIn("Roofline:", text)


class Caveats(RecordTest):
    def test_starvation_comes_first_and_no_kernel_is_blamed(self):
        # The threads were at work for 180 s.
        for signs, share in (({"run_queue_seconds": 100}, 50), ({"cpu_seconds": 100}, 40)):
            file = self.record("run", **signs)
            self.assertRegex(self.findings(file)[0], f"^This run was starved of CPU.* {share}% of the time")
            self.assertNotRegex(self.profile_tool("show", file).stdout, "far below|bound|would save at most .* train")

    def test_threads_that_sleep_of_their_own_accord_are_not_starved(self):
        tree = [node("train", 100, [node("encoder", 30), node("save", 40), node("waiting", 30)])]
        self.assertNotIn("starved", " ".join(self.findings(self.record("run", tree=tree, cpu_seconds=60))))

    def test_a_projection_says_what_its_range_does_not_cover(self):
        self.assertRegex(
            self.findings(self.record("run", projection_error=0.03))[0], "not a change in the machine's speed"
        )

    def test_children_that_exceed_their_parent_are_pointed_out(self):
        self.write("gpus", "train:{total:10,encoder:8,decoder:12}")
        self.write("rounded", "train:{total:100.001,encoder:50.001,decoder:50.001}")
        self.assertIn("the children of train add up to 20 s, but it took 10 s", self.findings("gpus")[0])
        self.assertIn("gpus has children that exceed", self.compared("rounded", "gpus")["notes"][0])
        self.assertNotIn("exceed", " ".join(self.findings("rounded")))


class Advice(RecordTest):
    def advice(self, hardware=None, **options):
        return " ".join(self.findings(self.record("run", hardware=hardware, run={"options": options})))

    def test_the_vocabularys_flag_is_the_one_that_the_run_used(self):
        for options, flag in (({}, "-tgt_vocab_size"), ({"subword_vocab_size": 8000}, "-subword_vocab_size")):
            self.assertRegex(self.advice(tgt_vocab_size=50000, **options), f"halving that with {flag} would")
        for given in ("tgt_subword_model", "tgt_vocab"):
            self.assertNotIn("_vocab_size", self.advice(tgt_vocab_size=50000, **{given: "file"}))

    def test_a_larger_limit_is_advised_only_for_batches_that_reach_it(self):
        self.assertIn("larger -max_batch_size", self.advice(max_batch_size=64, uneven_batches=False))
        self.assertIn("larger -max_tokens.", self.advice(max_batch_size=512, max_tokens=100, uneven_batches=False))
        text = self.advice(max_batch_size=512, uneven_batches=False)
        self.assertIn("-uneven_batches true", text)
        self.assertNotIn("-max_batch_size", text)

    def test_a_gpu_gets_only_flags_that_it_would_accept(self):
        self.assertRegex(self.advice({"gpu": "A (sm_100)"}, cudnn="none"), "-precision bf16.*-cudnn RNN")
        self.assertNotRegex(self.advice({"gpu": "A (sm_75)"}, cudnn="none", dropout_type="variational"), "bf16|cudnn")

    def test_the_decoders_figure_says_how_it_differs_from_the_tables(self):
        self.write("run", "train:{total:10,decoder:{total:9,bwd:{total:5,generator:2}}}")
        self.assertIn("decoder without generator and criterion: 7 s", self.findings("run")[0])
