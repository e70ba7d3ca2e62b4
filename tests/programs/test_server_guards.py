"""What keeps nmt-serve from foreign pages, and from clients that cost more than they send."""

import json
import resource
import socket
import time
from pathlib import Path

from server import LANGUAGES, ServerTest

SLOW = {"min_sent_length": 100, "max_sent_length": 100, "beam_size": 60, "threads": 1}


class Origins(ServerTest):
    def allowed(self, status, **headers):
        connection = self.send("/translate", LANGUAGES | {"q": "a"}, **headers)
        response = connection.getresponse()
        self.assertEqual(response.status, status, response.read())
        return response.headers["Access-Control-Allow-Origin"]

    def test_by_default_only_its_own_page_may_call(self):
        self.serve()
        self.assertIsNone(self.allowed(200))
        for name in ("localhost", "127.0.0.1", "[::1]"):
            self.allowed(200, Host=f"{name}:{self.port}", Origin=f"http://{name}:{self.port}")
        for origin in ("https://example.org", "null", "http://127.0.0.1:1"):
            self.assertIsNone(self.allowed(403, Origin=origin))
        self.allowed(403, Host="example.org", Origin="http://example.org")
        self.assertIn("-allow_origin", self.call("/health", status=403, Host="localhost.example.org")["error"])

    def test_a_flag_names_others(self):
        self.serve(allow_origin="https://example.org")
        self.assertEqual(self.allowed(200, Origin="https://example.org"), "https://example.org")
        self.allowed(200, Origin="https://example.org", Host="example.org")
        self.call("/translate", method="OPTIONS", status=204, Origin="https://example.org")
        self.allowed(403, Origin="http://example.org")
        self.allowed(403, Origin="https://example.org.example.net")
        self.serve(allow_origin="*")
        self.allowed(200, Origin="https://example.net")


class Costs(ServerTest):
    def test_the_length_is_checked_before_terms_or_languages(self):
        self.serve()
        marks = "a" + "\u0301\u0323" * 60_000
        for route, body in (
            ("/translate", LANGUAGES | {"q": marks, "terms": {"x": ""}}),
            ("/translate", {"q": marks, "source": "auto", "target": "none"}),
            ("/detect", {"q": marks}),
            ("/translator/translate", [{"src": marks, "terms": {"x": ""}}]),
        ):
            error = self.call(route, json.dumps(body, ensure_ascii=False).encode(), 413)["error"]
            self.assertIn("past the limit of 20,000 characters", error)

    # Either kind would otherwise hold its connection for 30 s.
    def test_closed_and_silent_connections_keep_no_client_out(self):
        self.serve()
        start = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{"
        for _ in range(2000):
            self.connect(start).close()
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4096), most_files))
        silent = [self.connect(start) for _ in range(1000)]
        client = self.connect(b"GET /health HTTP/1.0\r\n\r\n")
        client.settimeout(15)
        self.assertIn(b"200 OK", client.recv(1000))
        self.assertEqual(silent[0].recv(1), b"")

    def test_closed_connections_give_their_descriptors_back(self):
        self.serve()
        descriptors = Path(f"/proc/{self.server.pid}/fd")
        before = len(list(descriptors.iterdir()))
        for start in (b"POST /translate HTTP/1.1\r\nContent-Length: 100\r\n\r\n{", b"GET /hea") * 100:
            self.connect(start).close()
        # They would stay for 30 s, until they count as silent.
        deadline = time.monotonic() + 15
        self.wait_until(lambda: self.call("/health") and len(list(descriptors.iterdir())) < before + 5)
        self.assertLess(time.monotonic(), deadline)

    def test_clients_that_left_are_not_translated_for(self):
        self.serve(**SLOW)
        busy = self.send("/translate", LANGUAGES | {"q": ["the cat"] * 1000})
        self.wait_until(lambda: self.metric("process_cpu_seconds_total") > 0.3)
        waiting = [self.send("/translate", LANGUAGES | {"q": "a dog"}) for _ in range(20)]
        self.wait_until(lambda: self.metric("nmt_serve_queued_requests") == 20)
        for connection in waiting:
            connection.close()
        self.receive(busy)
        self.ask("a dog")
        self.assertEqual(self.metric("nmt_serve_batched_requests_total"), 2)
        self.assertEqual(self.metric('nmt_serve_requests_total{route="/translate",status="499"}'), 20)

    def test_a_client_that_closes_its_half_is_answered(self):
        self.serve()
        client = self.connect(b"")
        # The request and the close arrive together. A later close may be read first, and then ends the connection.
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        client.sendall(b"POST /translate?q=a&source=en&target=fr HTTP/1.0\r\nContent-Length: 0\r\n\r\n")
        client.shutdown(socket.SHUT_WR)
        self.assertIn(b"200 OK", client.recv(1000))
