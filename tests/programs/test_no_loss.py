"""No output destroys what the user had, and no text of the user's gets out of its place."""

import gzip
import json
import os
import pty
import stat
import subprocess
import time

from support import TEXT, VALID, ProgramTest, command, read_safetensors, write_safetensors

MODEL = "m_checkpoint.safetensors"


class Overwriting(ProgramTest):
    def setUp(self):
        super().setUp()
        self.train(profiler_output="record.json")
        self.model = (self.folder / MODEL).read_bytes()

    def test_no_text_replaces_a_model_whatever_its_name(self):
        self.write("other", self.model)
        for program, flags in (
            ("nmt-translate", {"model": MODEL, "src": "src", "output": "other"}),
            ("nmt-translate", {"model": MODEL, "src": "src", "log_file": "other"}),
            ("nmt-translate", {"model": MODEL, "src": "src", "save_config": "other"}),
            ("nmt-train", TEXT | {"save_model": "new", "overwrite": True, "profiler_output": "other"}),
            ("nmt-export", {"model": MODEL, "output": "other"}),
        ):
            self.assertIn("would overwrite the model other", self.execute(command(program, **flags), 2).stderr)
        self.profile_tool("show", "record.json", output="other", status=2)
        self.assertEqual((self.folder / "other").read_bytes(), self.model)
        self.execute(command("nmt-export", model=MODEL, output="other", overwrite=True))
        self.assertNotIn("training", read_safetensors(self.folder / "other")[0])

    def test_a_name_that_promises_another_format_is_refused(self):
        for name in ("m.onnx", "m.PT", "m.safetensors.gz"):
            self.assertIn("the name promises", self.execute(command("nmt-export", model=MODEL, output=name), 2).stderr)
        for name in ("out.docx", "out.docx.gz", "out.safetensors", "out.json", "out.csv", "out.html"):
            self.assertIn("the name promises", self.translate(output=name, status=2).stderr)
        self.assertIn("the name promises", self.translate(log_file="log.gz", status=2).stderr)
        self.profile_tool("report", "record.json", output="r.pdf", status=2)
        self.profile_tool("show", "record.json", output="r.html", status=2)
        self.profile_tool("compare", "record.json", "record.json", output="r.csv", format="json", status=2)
        self.profile_tool("compare", "record.json", "record.json", output="r.json")
        self.assertIn("runs", self.read_json("r.json"))

    def test_the_name_jsonl_gives_the_format(self):
        self.write("in.jsonl", '{"id": 7, "text": "the cat"}\n')
        self.assertEqual(json.loads(self.translate(src="in.jsonl").stdout)["id"], 7)
        self.translate("the cat\n", output="out.jsonl.gz")
        self.assertEqual(json.loads(gzip.decompress((self.folder / "out.jsonl.gz").read_bytes()))["line"], 1)

    def test_an_export_replaces_no_text(self):
        self.assertIn(
            "tgt, which is no model", self.execute(command("nmt-export", model=MODEL, output="tgt"), 2).stderr
        )
        self.assertEqual(len(self.lines("tgt")), 200)

    def test_a_data_file_stays_and_stale_subwords_go(self):
        self.execute(command("nmt-preprocess", **TEXT, save_data="d", subword_vocab_size=100))
        self.assertIn("add -overwrite", self.execute(command("nmt-preprocess", **TEXT, save_data="d"), 2).stderr)
        self.execute(command("nmt-preprocess", **TEXT, save_data="d", overwrite=True))
        self.assertEqual([path.name for path in self.folder.glob("d.src.model*")], ["d.src.model.1"])

    def test_an_earlier_record_and_a_configurations_comments_are_kept(self):
        record = self.lines("record.json")
        self.train(profiler_output="record.json", save_model="new", overwrite=None)
        self.assertEqual(self.lines("record.json.1"), record)
        self.write("c.yaml", "# mine\nlayers: 1\n")
        self.train(config="c.yaml", save_config="c.yaml")
        self.assertEqual(self.lines("c.yaml.1"), ["# mine", "layers: 1"])

    def test_a_failed_or_killed_translation_leaves_the_earlier_output(self):
        self.write("out", "earlier\n")
        (self.folder / "link").symlink_to("out")
        self.write("cut.gz", gzip.compress((self.folder / "src").read_bytes() * 60)[:-9])
        for name in ("out", "link"):
            self.translate(src="cut.gz", output=name, max_sent_length=2, beam_size=1, status=1)
        with subprocess.Popen(
            command("nmt-translate", model=MODEL, output="out"),
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as run:
            run.stdin.write(b"the cat\n")
            run.stdin.flush()
            unfinished = self.folder / "out.nmt-tmp"
            while run.poll() is None and not (unfinished.exists() and unfinished.stat().st_size):
                time.sleep(0.01)
            run.kill()
        self.assertEqual(self.lines("out"), ["earlier"])
        self.translate("a\nb\n", output="link")
        self.assertEqual(len(self.lines("out")), 2)
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertFalse(unfinished.exists())

    def test_a_save_keeps_the_permissions(self):
        self.train(**VALID, profiler_output="record.json")
        self.write("out", "")
        paths = [self.folder / name for name in (MODEL, "m_best.safetensors", "record.json", "out")]
        for path in paths:
            path.chmod(0o600)
        self.train(**VALID, resume=True, overwrite=None, end_epoch=3)
        self.translate("a\n", output="out")
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in paths], [0o600] * 4)

    def test_an_export_warns_where_int8_loses_much(self):
        export = command("nmt-export", model=MODEL, output="small", precision="int8", overwrite=True)
        self.train(word_vec_size=64)
        self.assertNotIn("WARNING", self.execute(export).stderr)
        metadata, tensors = read_safetensors(self.folder / MODEL)
        values = tensors["encoder.rnn.weight_ih_l0"][1]
        for index in range(0, len(values), 64):
            values[index] *= 200
        metadata.pop("checksum")
        write_safetensors(self.folder / MODEL, metadata, tensors)
        self.assertIn("int8 changes the weights of encoder.rnn.weight_ih_l0", self.execute(export).stderr)


class UsersText(ProgramTest):
    HOSTILE = "a <!--\n[12/31/26 08:00:00 ERROR] forged \x1b[31m\x9b\n--> dog"

    def setUp(self):
        super().setUp()
        self.train()

    def test_sentences_reach_a_log_only_on_request_and_stay_on_their_line(self):
        request = json.dumps({"text": self.HOSTILE}) + "\n"
        flags = {"input_format": "jsonl", "protect": True, "output": "out"}
        self.assertNotIn("forged", self.translate(request, **flags).stderr)
        log = self.translate(request, **flags, log_sentences=True).stderr
        self.assertIn("\\x0a[12/31/26 08:00:00 ERROR] forged \\x1b[31m\\x9b", log)
        self.assertNotRegex(log, "[\x1b\x9b]|\n.12/31/26 08:00:00")

    def test_an_error_escapes_what_it_quotes(self):
        self.write("t.tmx", '<tmx><tu><tuv xml:lang="a&#10;forged"><seg>a</seg></tuv></tu></tmx>')
        error = self.train(1, train_src=None, train_tgt=None, train_tmx="t.tmx", src_lang="en", tgt_lang="fr").stderr
        self.assertIn("a\\x0aforged", error)

    def test_a_terminal_gets_no_escape_and_a_pipe_the_text_itself(self):
        line = "a <b x='\x1b[31m'> dog\n"
        self.assertIn("\x1b[31m", self.translate(line, protect=True).stdout)
        ours, theirs = pty.openpty()
        arguments = command("nmt-translate", model=MODEL, protect=True, max_sent_length=3, log_level="NONE")
        subprocess.run(arguments, cwd=self.folder, input=line.encode(), stdout=theirs, check=True)
        shown = os.read(ours, 10_000)
        os.close(ours)
        os.close(theirs)
        self.assertIn(b"\\x1b[31m", shown)
        self.assertNotIn(b"\x1b", shown)


class Statuses(ProgramTest):
    def test_a_failed_line_fails_alone_and_shows_in_the_status(self):
        self.train()
        result = self.translate('{"text": "a"}\nbad\n{"text": "b"}\n', input_format="jsonl", status=1)
        self.assertEqual(["error" in json.loads(line) for line in result.stdout.splitlines()], [False, True, False])
        self.assertIn("1 of 3 lines could not be translated", result.stderr)
        self.write("out", "earlier\n")
        self.translate("plain text\n", input_format="jsonl", output="out", status=1)
        self.assertEqual(self.lines("out"), ["earlier"])

    def test_other_keys_and_cr_line_ends_fail_no_request(self):
        self.train()
        self.write("requests", '{"text": "a", "note": 1}\r{"text": "b", "note": 2}\r')
        result = self.translate(src="requests", input_format="jsonl")
        self.assertEqual(["hypotheses" in json.loads(line) for line in result.stdout.splitlines()], [True, True])
        self.assertEqual(result.stderr.count("the key 'note' is ignored"), 1)
