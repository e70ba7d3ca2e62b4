"""Starts nmt-serve on a free port of loopback, and talks to it."""

import http.client
import json
import re
import signal
import socket
import subprocess
import time

from support import ProgramTest, command

LANGUAGES = {"source": "en", "target": "fr"}


class ServerTest(ProgramTest):
    """Starts with a small English-French model as `m`, which is trained once for all of a module's tests."""

    trained = None

    def setUp(self):
        super().setUp()
        if ServerTest.trained is None:
            self.train(src_lang="en", tgt_lang="fr", optim="adam", learning_rate=0.03, end_epoch=6, layers=1, threads=1)
            ServerTest.trained = (self.folder / "m_checkpoint.safetensors").read_bytes()
        self.write("m", ServerTest.trained)

    def serve(self, **options):
        self.log = self.folder / "server.log"
        with self.log.open("w") as log:
            arguments = command("nmt-serve", **{"model": "m", "port": 0, "max_sent_length": 12} | options)
            self.server = subprocess.Popen(arguments, cwd=self.folder, stderr=log)
        self.addCleanup(self.stop, self.server)
        self.wait_until(lambda: self.server.poll() is not None or "Listening" in self.log.read_text())
        self.assertIsNone(self.server.poll(), self.log.read_text())
        self.port = int(re.search(r"Listening on http://127\.0\.0\.1:(\d+)", self.log.read_text())[1])
        self.url = f"http://127.0.0.1:{self.port}/"

    # A sanitizer's finding would end the server with another status.
    def stop(self, server):
        server.terminate()
        try:
            self.assertEqual(server.wait(300), 128 + signal.SIGTERM, self.log.read_text())
        finally:
            server.kill()

    def wait_until(self, holds):
        deadline = time.monotonic() + 120
        while not holds():
            self.assertLess(time.monotonic(), deadline, "it never came to hold")
            time.sleep(0.01)

    def send(self, route, body=None, method=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        self.addCleanup(connection.close)
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content_Type": "application/json"} | headers
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method or ("GET" if body is None else "POST"), route, body, headers)
        return connection

    def receive(self, connection, status=200):
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        self.assertEqual(response.status, status, text)
        return json.loads(text) if text and response.headers["Content-Type"] == "application/json" else text

    def call(self, route, body=None, status=200, **how):
        return self.receive(self.send(route, body, **how), status)

    def ask(self, q, status=200, **parameters):
        return self.call("/translate", LANGUAGES | {"q": q} | parameters, status)

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)$", self.call("/metrics"), re.MULTILINE)
        return float(found[1]) if found else 0

    def connect(self, data):
        client = socket.create_connection(("127.0.0.1", self.port), timeout=300)
        self.addCleanup(client.close)
        client.sendall(data)
        return client

    def expected(self, lines, **options):
        options = {"model": "m", "max_sent_length": 12, "split_sentences": True} | options
        return self.translate("\n".join(lines), **options).stdout.splitlines()
