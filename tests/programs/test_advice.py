"""nmt-train -advise. How near its savings come to real epochs is a benchmark."""

import re
import shlex

from support import TINY, ProgramTest, command


def advice_table(log):
    """Maps each row's flags to its other cells."""
    lines = log.split("flags to add")[1].splitlines()[1:]
    rows = [re.split(r" {2,}", line.split("]   ")[1]) for line in lines if "]   " in line]
    return {flags: cells for flags, *cells in rows}


class Advice(ProgramTest):
    def advise(self, status=0, **options):
        return self.execute(command("nmt-train", **TINY | {"advise": True} | options), status)

    def test_it_ranks_flags_that_a_real_run_takes_and_saves_nothing(self):
        self.write("tgt", "".join(" ".join(f"w{i}.{j}" for j in range(12)) + "\n" for i in range(200)))
        options = {"precision": "fp32", "gemm": "eigen", "threads": 3, "uneven_batches": True}
        table = advice_table(self.advise(**options).stdout)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["src", "tgt"])
        effects = {
            "-precision int8 -gemm auto": "by rounding",
            "-gemm builtin": "no",
            "-max_batch_size 32": "yes",
            "-sampled_softmax 512": "yes",
            "-sparse_gradient true": "by rounding",
        }
        self.assertEqual({flags: table[flags][-1] for flags in effects}, effects)
        self.assertTrue(any(flags.startswith("-threads") for flags in table))
        epochs = [float(cells[0]) for cells in table.values()]
        self.assertEqual(epochs, sorted(epochs))
        del table["(as given)"]
        for flags in table:
            words = shlex.split(flags)
            self.train(
                max_steps=1, **options | {name[1:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
            )

    def test_it_finds_a_saving_that_is_known_to_be_there(self):
        # At this size the reference back end takes several times as long as the tuned one, on any processor.
        log = self.advise(backend="reference", rnn_size=256, word_vec_size=256, uneven_batches=True).stdout
        table = advice_table(log)
        self.assertLess(float(table["-backend cpu"][0]), float(table["(as given)"][0]) / 1.5)
        self.assertGreater(float(table["-backend cpu"][2].split(" to ")[0]), 0)
        self.assertIn("Fastest with the same model, up to rounding: -backend cpu", log)

    def test_changes_that_do_not_apply_are_not_tried(self):
        table = advice_table(self.advise(profiler=True, precision="int8", max_batch_size=500).stdout)
        self.assertIn("-precision fp32", table)
        self.assertNotRegex(" ".join(table), "int8|eigen|blas|max_batch_size|sampled|sparse")

    def test_batches_that_are_far_from_full_may_be_mixed(self):
        self.assertIn("-uneven_batches true", advice_table(self.advise(max_batch_size=50).stdout))

    def test_refusals(self):
        self.assertIn("not -advise", self.advise(2, dry_run=True).stderr)
        self.assertIn("needs 3 updates", self.advise(1, max_batch_size=500, uneven_batches=True).stderr)
