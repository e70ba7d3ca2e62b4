"""Each query of the dashboard, against a real Prometheus that scrapes a run."""

import json
import math
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request

from support import ROOT, TINY, VALID, ProgramTest, command

DEPLOY = ROOT / "deploy"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Dashboard(ProgramTest):
    def start(self, arguments):
        process = subprocess.Popen(arguments, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

    def values_of(self, port, query):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            try:
                url = f"http://127.0.0.1:{port}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
                with urllib.request.urlopen(url) as response:
                    if series := json.load(response)["data"]["result"]:
                        return {one["metric"].get("node"): float(one["value"][1]) for one in series}
            except urllib.error.URLError as error:
                self.assertNotEqual(getattr(error, "code", 0), 400, f"Prometheus cannot parse {query}")
            time.sleep(0.2)
        return self.fail(f"{query} has no series")

    def test_every_panel_has_data(self):
        metrics, port = free_port(), free_port()
        self.start(
            command(
                "nmt-train",
                save_model="m",
                end_epoch=0,
                metrics_port=metrics,
                threads=1,
                start_decay_at=10**6,
                decay="epoch_only",
                **TINY | VALID,
            )
        )
        settings = (DEPLOY / "prometheus.yaml").read_text()
        self.write("prometheus.yaml", settings.replace("trainer:9464", f"127.0.0.1:{metrics}").replace("5s", "1s"))
        self.start(
            [
                "prometheus",
                "--config.file=prometheus.yaml",
                "--storage.tsdb.path=data",
                f"--web.listen-address=127.0.0.1:{port}",
            ]
        )

        panels = json.loads((DEPLOY / "grafana/training.json").read_text())["panels"]
        results = {
            target["expr"]: self.values_of(port, target["expr"]) for panel in panels for target in panel["targets"]
        }
        self.assertEqual(len(results), 6)
        for query, values in results.items():
            self.assertTrue(all(0 < value < math.inf for value in values.values()), query)
        self.assertTrue(any("train.decoder.bwd.generator.fwd" in values for values in results.values()))
