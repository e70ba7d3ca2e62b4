import csv
import json
import statistics
import subprocess

from support import ROOT, ProgramTest, command

SMALL = {"output": "out", "network": "1x8", "vocab_size": 50, "synthetic_pairs": 40, "threads": 1, "warm_up": "no"}


class Bench(ProgramTest):
    def bench(self, status=0, **options):
        return self.execute(command("nmt-bench", **SMALL | options), status)

    def table(self):
        with (self.folder / "out/table.csv").open() as file:
            return {row["point"]: row for row in csv.DictReader(file)}

    def seconds(self, name):
        return self.read_json(f"out/{name}.json")["epochs"][0]["tree"][0]["seconds"]

    def test_a_sweep_is_interleaved_survives_a_kill_and_is_plotted(self):
        options = {"batch_size": [1, 32], "steps": 3, "repeats": 3}
        with subprocess.Popen(command("nmt-bench", **SMALL | options), cwd=self.folder, stderr=subprocess.PIPE) as run:
            rounds = [run.stderr.readline().decode().split("] ")[1].strip() for _ in range(3)]
            run.kill()
        small, large = "1x8_v50_t1_b1", "1x8_v50_t1_b32"
        self.assertEqual(rounds, [f"Round 1 of 3: {small}", f"Round 1 of 3: {large}", f"Round 2 of 3: {small}"])
        self.assertNotIn("Round 1", self.bench(**options).stderr)

        table = self.table()
        self.assertEqual(self.seconds(small), statistics.median(self.seconds(f"runs/{small}.{i}") for i in (1, 2, 3)))
        self.assertGreater(float(table[small]["peak MB"]), 1)
        self.assertIn("another -steps", self.bench(1, steps=4).stderr)

        page = self.profile_tool("report", f"out/{small}.json", f"out/{large}.json").stdout
        (sweep,) = json.loads(page.split('type="application/json">')[1].split("</script>")[0])["sweeps"]
        self.assertEqual([x for x, _ in sweep["series"][0]["points"]], [1, 32])

    def test_any_flag_is_swept_and_a_point_is_best_only_outside_the_spread(self):
        options = {"sweep": "optim=sgd,adam", "batch_size": [4, 8], "steps": 3, "repeats": 2}
        self.bench(**options)
        times = {"b4_optim=sgd": (5, 6), "b8_optim=sgd": (1, 4), "b4_optim=adam": (7, 9), "b8_optim=adam": (3, 8)}
        for point, seconds in times.items():
            for repeat in (1, 2):
                path = f"out/runs/1x8_v50_t1_{point}.{repeat}.json"
                record = self.read_json(path)
                self.assertEqual(record["options"]["optim"], point.split("=")[1])
                record["epochs"][0]["tree"][0]["seconds"] = seconds[repeat - 1]
                record["epochs"][0] |= {"cpu_seconds": 0, "run_queue_seconds": 0}
                self.write(path, json.dumps(record))
        self.bench(**options)
        notes = [self.table()["1x8_v50_t1_" + point]["note"] for point in times]
        self.assertEqual(notes, ["best optim", "best batch size", "", ""])
        # A rival that was starved, or that did more work in its time, has not lost.
        for change in ({"run_queue_seconds": 5}, {"source_tokens": 10**6}):
            for repeat in (1, 2):
                path = f"out/runs/1x8_v50_t1_b4_optim=adam.{repeat}.json"
                record = self.read_json(path)
                record["epochs"][0] |= {"run_queue_seconds": 0} | change
                self.write(path, json.dumps(record))
            self.bench(**options)
            self.assertEqual(self.table()["1x8_v50_t1_b4_optim=sgd"]["note"], "")
        self.assertIn("Use -batch_size", self.bench(2, sweep="max_batch_size=1,2").stderr)
        self.assertIn("such as optim=sgd,adam", self.bench(2, sweep="optim").stderr)

    def test_a_failing_point_does_not_stop_the_others(self):
        result = self.bench(1, gemm=["blas", "eigen"], blas_library="absent.so", steps=0, repeats=1, warm_up="yes")
        self.assertIn("-blas_library cannot be loaded", result.stderr)
        self.assertEqual([(row["runs"], row["note"]) for row in self.table().values()], [("0", "FAILED"), ("1", "")])

    def test_other_text_under_the_same_path_is_refused(self):
        options = {"src": "src", "tgt": "tgt", "synthetic_pairs": None, "steps": 3, "repeats": 1}
        self.bench(**options)
        self.write("tgt", (self.folder / "tgt").read_text().upper())
        self.assertIn("holds runs with another -tgt", self.bench(1, **options).stderr)

    def test_translation(self):
        self.bench(task="translate", sentences=7, batch_size=2, repeats=1)
        epoch = self.read_json("out/1x8_v50_t1_b2.json")["epochs"][0]
        self.assertEqual(epoch["sentences"], 7)
        self.assertGreaterEqual(epoch["batches"], 4)

    def test_synthetic_text_fills_a_large_vocabulary_with_realistic_sentences(self):
        self.bench(vocab_size=100000, synthetic_pairs=20000, repeats=0)
        for side in ("src", "tgt"):
            lines = [line.split() for line in (self.folder / f"out/synthetic-100000.{side}").read_text().splitlines()]
            words = [word for line in lines for word in line]
            self.assertEqual((len(lines), len(set(words)), max(map(len, lines))), (20000, 100000, 50))
            self.assertAlmostEqual(len(words) / len(lines), 22, delta=2)
            self.assertAlmostEqual(words.count(side[0] + "10") / words.count(side[0] + "100"), 10, delta=2)
        self.assertIn("too few tokens", self.bench(2, output="other", vocab_size=5000).stderr)

    def test_each_number_of_an_axis_is_a_point(self):
        names = self.execute(command("nmt-bench", threads="1,2", batch_size=8, dry_run=True)).stdout
        self.assertEqual(names.split(), ["t1_b8", "t2_b8"])

    def test_the_ready_grids(self):
        sizes = {
            path.stem: len(self.execute(command("nmt-bench", config=path, dry_run=True)).stdout.split())
            for path in (ROOT / "configs/grids").glob("*.yaml")
        }
        self.assertEqual(sizes, {"published": 12, "libraries": 16, "translation": 4})
