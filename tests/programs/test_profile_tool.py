import csv
import gzip
import io
import json
import re

from records import HARDWARE, node
from support import ProgramTest, command

# Figures from OpenNMT's published profiles of its demo corpus.
CPU = """train:{total:934.303,encoder:{total:119.242,fwd:65.8583,bwd:53.3775},decoder:{total:788.314,fwd:135.265,
bwd:{total:653.042,generator:{total:462.385,fwd:157.062,bwd:305.003},criterion:{total:16.4723}}}},valid:121.707"""
GPU = """Someone's post.
train:<total:47.5369,
  decoder:<bwd:<criterion:<total:1.48713>,generator:<total:16.4715,bwd:8.84765,fwd:7.51978>,total:28.4924>,
           total:38.2321,fwd:9.73594>,
  encoder(*):<total:8.15399,bwd:3.12702,fwd:5.02335>>
(*) a footnote
"""
OPENNMT_LOG = """
[01/27/17 10:00:00 INFO] Epoch 1 ; Iteration 50/184 ; Learning rate 1.0000 ; Source tokens/s 812 ; Perplexity 903.17
[01/27/17 10:00:01 INFO] profile: train:{total:9,encoder:{total:2,bwd:1,fwd:1}}
[01/27/17 10:00:02 INFO] Validation perplexity: 750.42
[01/27/17 10:00:03 INFO] Epoch 2 ; Iteration 50/184 ; Learning rate 1.0000 ; Source tokens/s 800 ; Perplexity 500.00
[01/27/17 10:00:04 INFO] profile: train:{total:7,encoder:{total:2,bwd:1,fwd:1}}
"""


class ProfileToolTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("cpu.txt", CPU)
        self.write("gpu.txt", GPU)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def compared(self, *files, **options):
        result = json.loads(self.profile_tool("compare", *files, format="json", **options).stdout)
        return result | {"nodes": {node["path"]: node for node in result["nodes"]}}


class Compare(ProfileToolTest):
    def test_files_may_follow_a_list_of_prices(self):
        text = self.profile_tool("compare", "-price_per_hour", "0.36", "3.6", "cpu.txt", "gpu.txt").stdout
        self.assertRegex(text, r"cost per epoch +0.0934 +0.0475")

    def test_speed_ups_parts_and_costs(self):
        text = self.profile_tool("compare", "cpu.txt", "gpu.txt", price_per_hour=[0.36, 3.6]).stdout
        for row in (
            r"train +934.3 +47.54 +19.7x +100%",
            r"encoder .* 14.6x +13%",
            r"generator .* 28.1x +50%",
            r"generator \+ criterion +478.9 +17.96 +26.7x",
            r"cost per epoch +0.0934 +0.0475",
        ):
            self.assertRegex(text, row)
        self.assertIn(
            "| train | 934.3 | 47.54 | 19.7x | 100% |",
            self.profile_tool("compare", "cpu.txt", "gpu.txt", format="markdown").stdout,
        )
        self.assertEqual(self.compared("cpu.txt", "gpu.txt", "cpu.txt")["nodes"]["valid"]["speedups"], [1, None, 1])

    def test_a_chinese_name_takes_two_columns_a_character(self):
        for name in ("显卡显卡显卡", "abcdefghijkl"):
            self.write(f"{name}.txt", GPU)
        wide = self.profile_tool("compare", "cpu.txt", "显卡显卡显卡.txt").stdout.replace(
            "显卡显卡显卡", "abcdefghijkl"
        )
        self.assertEqual(wide, self.profile_tool("compare", "cpu.txt", "abcdefghijkl.txt").stdout)

    def test_a_record_is_found_in_other_text_and_a_logs_size_is_bounded(self):
        self.train(profiler_output="a.json")
        self.write("a.md", "My run:\n\n```json\n" + (self.folder / "a.json").read_text() + "```\n")
        self.assertEqual(self.profile_tool("show", "a.md").stdout, self.profile_tool("show", "a.json").stdout)
        line = "Epoch 1 ; Iteration 5/9 ; Source tokens/s 7 ; Perplexity 3.5\n"
        self.write("spaced", line.replace(" ", "\u00a0") + CPU)
        self.assertEqual(len(json.loads(self.profile_tool("export", "spaced", format="json").stdout)["curve"]), 1)
        self.write("many", "a:{total:1}\n" * 60_000)
        self.assertIn("past the limit of 50,000 profiles", self.profile_tool("show", "many", status=1).stderr)

    def test_it_is_a_regression_gate(self):
        self.write("slower.txt", CPU.replace("934.303", "1000"))
        self.profile_tool("compare", "cpu.txt", "gpu.txt", "slower.txt", fail_if_slower=8)
        result = self.profile_tool("compare", "cpu.txt", "gpu.txt", "slower.txt", fail_if_slower=7, status=3)
        self.assertIn("cannot tell: slower takes 7.0% more time than cpu", result.stderr)
        self.assertIn("speed-up", result.stdout)

    def test_runs_of_different_work_go_per_token_with_what_differs(self):
        self.train(profiler_output="a.json", threads=1)
        self.write(
            "b.log", self.train(save_model="b", profiler_output="b.json", threads=2, max_steps=3, dropout=0).stdout
        )
        result = self.compared("a.json", "b.json", price_per_hour=[3600, 3600])
        self.assertEqual(result["unit"], "microseconds_per_token")
        self.assertEqual(
            result["differences"], {"threads": ["1", "2"], "-max_steps": ["0", "3"], "-dropout": ["0.3", "0.0"]}
        )
        epoch = self.read_json("b.json")["epochs"][0]
        seconds = epoch["tree"][0]["seconds"]
        self.assertAlmostEqual(result["nodes"]["train"]["values"][1], 1e6 * seconds / epoch["target_tokens"])
        self.assertAlmostEqual(result["cost_per_epoch"][1], seconds / epoch["share"])
        from_log = self.compared("a.json", "b.log")
        self.assertEqual(from_log["differences"]["threads"], ["1", "2"])
        self.assertAlmostEqual(
            from_log["nodes"]["train"]["speedups"][1] / result["nodes"]["train"]["speedups"][1], 1, delta=1e-4
        )


class Views(ProfileToolTest):
    def test_findings_rest_on_the_figures_and_name_flags_that_exist(self):
        self.assertIn(
            "largest cost is generator + criterion: 478.9 s (51% of train)", self.profile_tool("show", "cpu.txt").stdout
        )
        flags = self.execute(command("nmt-train", h="all")).stdout
        names = ["encoder", "decoder", "optimizer", "save", "idle", "waiting"]
        for largest in names:
            for gpu in ("", "A GPU"):
                children = [node(name, 50 if name == largest else 10, operations=2e9, steps=1) for name in names]
                record = {
                    "format": "nmt-profile",
                    "format_version": 1,
                    "hardware": HARDWARE | {"gpu": gpu},
                    "options": {"cudnn": "none", "cuda_graphs": False},
                    "epochs": [{"tree": [node("train", 100, children)]}],
                }
                self.write("run.json", json.dumps(record))
                text = self.profile_tool("show", "run.json").stdout
                self.assertIn(
                    f"{largest} is far below its compute bound, at 4%. Running it at its bound would save at most 48 s",
                    text,
                )
                for flag in re.findall(r" (-[a-z_]+)", text):
                    self.assertIn(f"  {flag} (", flags)

    def test_opennmts_log_gives_epochs_and_curves_in_any_encoding(self):
        self.write("run.log", OPENNMT_LOG)
        exported = self.profile_tool("export", "run.log", format="json").stdout
        record = json.loads(exported)
        self.assertEqual([(e["epoch"], e.get("valid_perplexity")) for e in record["epochs"]], [(1, 750.42), (2, None)])
        self.assertEqual(record["curve"][1], {"step": 234, "perplexity": 500, "tokens_per_second": 800})
        for data in (OPENNMT_LOG.replace("\n", "\r\n").encode("utf-16"), gzip.compress(exported.encode())):
            (self.folder / "run.log").write_bytes(data)
            self.assertEqual(self.profile_tool("export", "run.log", format="json").stdout, exported)
        self.assertEqual(
            self.profile_tool("export", "run.log", format="folded", epoch=1).stdout,
            "train 7000000\ntrain;encoder;bwd 1000000\ntrain;encoder;fwd 1000000\n",
        )

    def test_names_stay_text(self):
        names = ["</script><img src=x>", '=HYPERLINK("x")', "\x1b[2J|"]
        tree = [{"name": "train", "seconds": 1}] + [{"name": name, "seconds": 1} for name in names]
        self.write("@a.json", json.dumps({"format": "nmt-profile", "format_version": 1, "epochs": [{"tree": tree}]}))
        page = self.profile_tool("report", "@a.json", "cpu.txt").stdout
        self.assertNotIn("<img", page)
        self.assertEqual(page.count("</script>"), 2)
        self.assertNotRegex(page, r"(src|href)=[\"']|innerHTML")
        data = json.loads(re.search(r'type="application/json">(.*)</script>', page)[1])
        self.assertEqual(data["runs"][0]["tree"]["children"][1]["name"], names[0])
        rows = list(csv.reader(io.StringIO(self.profile_tool("compare", "@a.json", "@a.json", format="csv").stdout)))
        self.assertEqual((rows[0][1], rows[3][0]), ("'@a.json", "'" + names[1]))
        self.assertNotIn("\x1b", self.profile_tool("show", "@a.json").stdout)
        self.assertIn(r"\</script\>", self.profile_tool("compare", "@a.json", "@a.json", format="markdown").stdout)


class Refusals(ProfileToolTest):
    def test_a_bad_profile_gets_its_position(self):
        record = '{"format": "nmt-profile", "format_version": %s, "epochs": [{"tree": [%s]}]}'
        for text, message in (
            ("train:{total:1,\n  a:oops}", "bad, line 2, column 5: expected seconds"),
            ("train:{total:1", "line 1, column 15: expected ',' or '}', but the text ends"),
            ("a:{" * 100000, "limit of 32 levels"),
            ('{"a":' + "[" * 100000, "nested too deeply"),
            ('{\n"format": }', "line 2, column 11"),
            (record % (1, '{"name": "a", "seconds": "1"}'), "at /epochs/0/tree/0/seconds: expected a number"),
            (record % (1, ""), "expected a tree"),
            (record % (2, ""), "format version 2"),
            ("{}", "not a record"),
            ("", "holds no profile"),
        ):
            self.write("bad", text)
            self.assertIn(message, self.profile_tool("show", "bad", status=1).stderr)
        self.assertIn("past the limit of", self.profile_tool("show", "/dev/zero", status=1).stderr)
        self.assertIn("no profile of epoch 3", self.profile_tool("show", "cpu.txt", epoch=3, status=1).stderr)

    def test_wrong_usage(self):
        for arguments, message in (
            ("", "first argument"),
            ("compare cpu.txt", "two files or more"),
            ("show cpu.txt -fail_if_slower 1", "no use for -fail_if_slower"),
            ("compare cpu.txt gpu.txt -price_per_hour 1", "each of the 2 runs"),
            ("export cpu.txt", "-format folded"),
            ("report cpu.txt -output cpu.txt", "would overwrite"),
        ):
            self.assertIn(message, self.profile_tool(*arguments.split(), status=2).stderr)
