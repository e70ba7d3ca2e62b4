import http.client
import json
import os
import re
import socket
import struct
import unittest
from pathlib import Path

from support import VALID, ProgramTest, free_port


def scrape(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("GET", "/metrics")
    lines = connection.getresponse().read().decode().splitlines()
    connection.close()
    return {line.split()[0]: float(line.split()[1]) for line in lines if not line.startswith("#")}


@unittest.skipUnless(os.environ.get("NMT_TEST_PROMETHEUS", "1"), "built without an HTTP server")
class Metrics(ProgramTest):
    def test_a_port_in_use_is_an_error_before_training(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            result = self.train(1, metrics_port=taken.getsockname()[1])
        self.assertIn("-metrics_port: cannot listen on 127.0.0.1, port", result.stderr)
        self.assertNotIn("Iteration", result.stdout)

    def test_they_follow_the_run_whatever_clients_do(self):
        port = free_port()
        run = self.start_training(metrics_port=port, learning_rate=0.5, start_decay_at=100000)
        self.wait_for(run, "Iteration")
        first = scrape(port)
        self.assertEqual(first["nmt_train_learning_rate"], 0.5)
        for name in ("nmt_train_loss", "nmt_train_source_tokens_per_second", "process_resident_memory_bytes"):
            self.assertGreater(first[name], 0)
        listening = f"0100007F:{port:04X} 00000000:0000 0A"  # on loopback alone
        self.assertIn(listening, Path("/proc/net/tcp").read_text())

        for headers in ({"Host": "example.org"}, {"Origin": "https://example.org"}):
            foreign = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
            foreign.request("GET", "/metrics", headers=headers)
            self.assertEqual(foreign.getresponse().status, 403)
            foreign.close()

        # These clients never finish their request, while whole epochs go by.
        stalled = [socket.create_connection(("127.0.0.1", port)) for _ in range(12)]
        for client in stalled:
            client.send(b"GET /metrics HTTP/1.1\r\n")
        self.wait_for(run, f"Epoch {first['nmt_train_epoch'] + 3:.0f} ")
        later = scrape(port)
        for client in stalled:
            client.close()
        own = sum(value for name, value in later.items() if name.startswith("nmt_profile_self_seconds_total"))
        roots = sum(
            value for name, value in later.items() if re.fullmatch(r'nmt_profile_seconds_total{node="\w+"}', name)
        )
        self.assertAlmostEqual(own / roots, 1, delta=0.01)
        nodes = [f'nmt_profile_seconds_total{{node="{path}"}}' for path in ("train", "train.decoder.bwd.generator")]
        for name in ("nmt_train_step", "process_cpu_seconds_total", *nodes):
            self.assertGreater(later[name], first[name])


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


class Files(ProgramTest):
    def records(self, data):
        while data:
            length, check = struct.unpack("<QI", data[:12])
            record = data[12 : 12 + length]
            self.assertEqual(check, masked_crc(data[:8]))
            self.assertEqual(struct.unpack_from("<I", data, 12 + length)[0], masked_crc(record))
            yield record
            data = data[16 + length :]

    def test_tensorboards_events_hold_the_logs_figures(self):
        log = self.train(tensorboard_dir="board/run", report_every=10, **VALID).stdout
        (path,) = (self.folder / "board/run").glob("events.out.tfevents.*")
        records = list(self.records(path.read_bytes()))
        self.assertIn(b"brain.Event:2", records[0])
        for tag, label in (
            (b"train/perplexity\x15", "; Perplexity"),
            (b"valid/perplexity\x15", "Validation perplexity:"),
        ):
            values = [struct.unpack_from("<f", record.split(tag)[1])[0] for record in records if tag in record]
            for value, logged in zip(values, re.findall(label + r" (\S+)", log), strict=True):
                self.assertAlmostEqual(value, float(logged), delta=0.006)
        self.assertIn("-tensorboard_dir", self.train(1, tensorboard_dir="src/board").stderr)

    def test_a_json_log_is_appended_to_and_ends_with_the_error(self):
        self.assertEqual(self.train(log_file="log.json", max_steps=2, sampled_softmax=5).stdout, "")
        self.train(1, log_file="log.json", train_tgt="absent")
        lines = [json.loads(line) for line in (self.folder / "log.json").read_text().splitlines()]
        (iteration,) = (line for line in lines if line.get("event") == "iteration")
        self.assertEqual((iteration["step"], iteration["learning_rate"], iteration["sampled_softmax"]), (2, 1, 5))
        self.assertIn(f"Perplexity {iteration['perplexity']:.2f} ; Sampled softmax 5", iteration["message"])
        self.assertEqual(lines[-1]["level"], "ERROR")
        self.assertIn("absent", lines[-1]["message"])

    def test_a_plain_log_file_never_goes_into_an_input(self):
        self.assertIn("-log_file ./src would overwrite", self.train(2, log_file="./src").stderr)
        self.train(log_file="log", max_steps=1)
        self.assertEqual(self.translate("the cat\n", log_file="log").stderr, "")
        self.assertRegex((self.folder / "log").read_text(), r"(?s)INFO\] Epoch 1 .*INFO\] Loaded")
