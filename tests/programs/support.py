"""Runs the built programs, as a user would, in a folder of the test's own."""

import json
import os
import socket
import struct
import subprocess
import tempfile
import unittest
from array import array
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("NMT_BIN", ROOT / "build/bin")).resolve()
SAMPLE = ROOT / "data/sample"
TEXT = {"train_src": "src", "train_tgt": "tgt"}
TINY = TEXT | {"preset": "none", "rnn_size": 16, "word_vec_size": 8, "max_batch_size": 16}
TYPE_CODES = {"F32": "f", "BF16": "H", "I8": "b", "I32": "i"}
VALID = {"valid_src": "src", "valid_tgt": "tgt"}
HAS_GUMBO = b"has no Gumbo" not in (BIN / "nmt-translate").read_bytes()


def command(program, **options):
    arguments = [str(BIN / program)]
    for name, value in options.items():
        if value is not None:
            values = [] if value is True else value if isinstance(value, list) else [value]
            arguments += [f"-{name.rstrip('_')}", *map(str, values)]
    return arguments


def browse(page, *flags):
    """Returns the command that prints a file's page as Chromium leaves it. It can reach nothing but loopback."""
    browser = [os.environ.get("NMT_TEST_CHROMIUM", "chromium"), "--headless", "--no-sandbox", "--disable-gpu"]
    alone = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    return [*browser, *alone, "--user-data-dir=browser", *flags, "--dump-dom", page.as_uri()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def labelled(word, *features):
    return "\uffe8".join([word, *(str(feature(word)) for feature in features)])


def read_safetensors(path):
    data = Path(path).read_bytes()
    start = 8 + struct.unpack("<Q", data[:8])[0]
    header = json.loads(data[8:start])
    metadata = {key: json.loads(value) for key, value in header.pop("__metadata__").items()}
    tensors = {}
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        tensors[name] = (entry["shape"], array(TYPE_CODES[entry["dtype"]], data[start + begin : start + end]))
    return metadata, tensors


def write_safetensors(path, metadata, tensors):
    header, data = {"__metadata__": {key: json.dumps(value) for key, value in metadata.items()}}, b""
    for name, (shape, values) in tensors.items():
        dtype = next(dtype for dtype, code in TYPE_CODES.items() if code == values.typecode)
        begin, data = len(data), data + values.tobytes()
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [begin, len(data)]}
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


class ProgramTest(unittest.TestCase):
    """Starts with 200 pairs of the sample in the files `src` and `tgt`."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for name, language in (("src", "en"), ("tgt", "fr")):
            lines = (SAMPLE / f"train.{language}").read_bytes().splitlines(keepends=True)
            (self.folder / name).write_bytes(b"".join(lines[:200]))

    def execute(self, arguments, status=0, stdin="", **how):
        how = {"cwd": self.folder, "capture_output": True, "encoding": "utf-8", "timeout": 600} | how
        result = subprocess.run(arguments, input=stdin, check=False, **how)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def train(self, status=0, **options):
        options = TINY | {"save_model": "m", "end_epoch": 1, "overwrite": True} | options
        return self.execute(command("nmt-train", **options), status)

    def translate(self, stdin="", status=0, **options):
        return self.execute(command("nmt-translate", **{"model": "m_checkpoint.safetensors"} | options), status, stdin)

    def translate_to_json(self, stdin="", **options):
        output = self.translate(stdin, output_format="jsonl", **options).stdout
        return [json.loads(line) for line in output.splitlines()]

    def profile_tool(self, *operands, status=0, **options):
        program, *flags = command("nmt-profile", **options)
        return self.execute([program, *operands, *flags], status)

    def start_training(self, **options):
        """A long run, once it has logged its first update."""
        options = TINY | {"save_model": "m", "end_epoch": 0, "report_every": 1, "threads": 1} | options
        run = subprocess.Popen(
            command("nmt-train", **options),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.addCleanup(run.stdout.close)
        self.addCleanup(run.wait)
        self.addCleanup(run.kill)
        self.wait_for(run, "Iteration")
        return run

    def wait_for(self, run, text):
        self.assertTrue(any(text in line for line in run.stdout), f"the log ended without '{text}'")

    def assert_no_warning(self, log):
        """The tests' own corpus is too small, and often validates on itself."""
        self.assertNotRegex(log, "WARNING(?!.*(pairs are too few|are in the training set too))")

    def write(self, name, data):
        (self.folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())

    def add_labels(self, name, *features):
        """Gives each word of a file a label for each feature, which is a function of the word."""
        lines = (line.split() for line in self.lines(name))
        self.write(name, "".join(" ".join(labelled(word, *features) for word in words) + "\n" for words in lines))

    def lines(self, name):
        return (self.folder / name).read_text().splitlines()

    def read_json(self, name):
        return json.loads((self.folder / name).read_text())

    def checkpoint(self, prefix="m"):
        return read_safetensors(self.folder / f"{prefix}_checkpoint.safetensors")

    def saved(self):
        return sorted(path.name for path in self.folder.glob("*.safetensors*"))
