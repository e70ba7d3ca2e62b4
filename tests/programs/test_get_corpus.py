import functools
import gzip
import hashlib
import http.server
import os
import threading

from support import ROOT, ProgramTest

TEXT = b"a line\n"


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class GetCorpus(ProgramTest):
    def setUp(self):
        super().setUp()
        server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=self.folder))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"
        listing = f"# Its licence.\nbase {self.url}/upstream\n{hashlib.sha256(TEXT).hexdigest()} one.txt data/first\n"
        (self.folder / "tiny.txt").write_text(listing)

    def place(self, path, data=TEXT):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(data)

    def get(self, *arguments, status=0, corpus="./tiny.txt"):
        environment = os.environ | {"no_proxy": "127.0.0.1", "NMT_CORPUS_MIRROR": ""}
        return self.execute([ROOT / "tools/get-corpus", corpus, "--to", "out", *arguments], status, env=environment)

    def fetched(self):
        return {path.name: path.read_bytes() for path in (self.folder / "out").iterdir()}

    def test_downloads_once_and_replaces_a_damaged_file(self):
        self.place("upstream/data/first")
        self.place("out/one.txt", b"damaged")
        self.assertIn("Its licence.", self.get().stdout)
        self.assertEqual(self.fetched(), {"one.txt": TEXT})
        (self.folder / "upstream/data/first").unlink()
        self.get()

    def test_takes_each_layout_of_mirror_as_a_folder_or_a_url(self):
        for mirror, path in (("a", "tiny/one.txt"), ("b", "one.txt"), ("c", "data/first")):
            self.place(f"{mirror}/{path}")
            for address in (mirror, f"{self.url}/{mirror}"):
                self.get(f"--mirror={address}")
                self.assertEqual(self.fetched(), {"one.txt": TEXT})
                (self.folder / "out/one.txt").unlink()

    def test_a_mirror_may_be_compressed(self):
        self.place("a/tiny/one.txt.gz", gzip.compress(TEXT))
        self.get("--mirror=a")
        self.assertEqual(self.fetched(), {"one.txt": TEXT})

    def test_a_corpus_without_a_licence_is_pointed_to_and_not_fetched(self):
        self.write("closed.txt", "# Ask its authors.\n")
        self.assertRegex(self.get(status=1, corpus="./closed.txt").stderr, "no licence lets.*\nAsk its authors")
        self.assertFalse((self.folder / "out").exists())

    def test_keeps_nothing_that_fails(self):
        self.assertIn("cannot fetch one.txt", self.get(status=1).stderr)
        self.place("upstream/data/first", b"other bytes")
        self.assertIn("does not match its checksum", self.get(status=1).stderr)
        self.assertEqual(self.fetched(), {})
        self.assertIn("unknown corpus 'wmt'", self.get(status=2, corpus="wmt").stderr)

    def test_the_public_lists_name_their_files(self):
        (self.folder / "empty").mkdir()
        for corpus, first in (("demo-ende", "src-test.txt"), ("multi30k", "test2016.de.gz")):
            self.assertIn(f"cannot fetch {first}", self.get("--mirror", "empty", status=1, corpus=corpus).stderr)
