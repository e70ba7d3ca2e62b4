"""The real programs on PoCL and under Oclgrind. tests/opencl/spy.cc counts their calls and changes the device."""

import os
import random
import resource
import signal
import subprocess
import sys
import unittest
from collections import Counter
from unittest import mock

from launcher import LauncherTest
from support import BIN, ROOT, TINY, VALID, ProgramTest, command
from test_advice import advice_table
from test_profiler import amount, nodes
from test_train import assert_profile_is_sound, profiles
from test_variants import FIXTURES, assert_matches_pytorch

OPENCL = {"backend": "opencl"}
SPY = os.environ.get("NMT_TEST_SPY", str(BIN.parent / "tests/opencl/libopencl-spy.so"))
TEXT = "the dog sees a cat .\n\nmy bees\n"
FORKS = """
import os, nmt
translator = nmt.Translator("m", backend="opencl")
translate = lambda: translator.translate(["the dog"], max_sent_length=2)
translate()
for call in (translate, lambda: nmt.Translator("m", backend="opencl")):
    if os.fork() == 0:
        try:
            call()
        except Exception as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()
"""


def spied(**settings):
    variables = {f"NMT_SPY_{name.upper()}": str(value) for name, value in settings.items()}
    return mock.patch.dict(os.environ, variables, LD_PRELOAD=SPY)


class OpenClTest(ProgramTest):
    def assert_same_weights(self, one, other, tolerance=1e-4):
        expected = self.checkpoint(other)[1]
        for name, (_, values) in self.checkpoint(one)[1].items():
            self.assertTrue(all(abs(a - b) <= tolerance for a, b in zip(values, expected[name][1], strict=True)), name)


class Training(OpenClTest):
    def test_each_variant_matches_pytorch_and_for_eight_updates_with_dropout_the_cpu(self):
        options = {"train_from": "before", "rnn_size": None, "word_vec_size": None, "uneven_batches": True}
        options |= {"dropout": 0.2, "learning_rate": 0.1, "precision": "fp32", "end_epoch": 0, "max_steps": 8}
        for fixture in FIXTURES:
            with self.subTest(fixture.stem), spied(poison=1):
                assert_matches_pytorch(self, fixture, **OPENCL)
                self.train(save_model="cpu", save_every_epochs=100, **options)
                self.train(save_every_epochs=100, **options, **OPENCL)
                self.assert_same_weights("m", "cpu")

    def test_each_optimiser_with_a_sampled_softmax_and_an_average_matches_the_cpu(self):
        options = {"sampled_softmax": 9, "average_decay": 0.1, "max_steps": 8, "precision": "fp32", "param_init": 0.5}
        for optim, rate in (("sgd", 0.5), ("adam", 0.001), ("adagrad", 0.001), ("adadelta", 1)):
            with self.subTest(optim), spied(poison=1):
                self.train(save_model="cpu", optim=optim, learning_rate=rate, **options)
                self.train(optim=optim, learning_rate=rate, **options, **OPENCL)
                self.assert_same_weights("m", "cpu")

    def test_a_run_that_is_interrupted_resumes_bit_for_bit(self):
        options = OPENCL | {"optim": "adam", "end_epoch": 4, "uneven_batches": True}
        self.train(save_model="whole", **options)
        run = self.start_training(threads=None, **options)
        run.send_signal(signal.SIGINT)
        run.stdout.read()
        self.assertEqual(run.wait(), 128 + signal.SIGINT)
        self.assertLess(self.checkpoint()[0]["training"]["updates"], self.checkpoint("whole")[0]["training"]["updates"])
        self.train(resume=True, overwrite=None, **options)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])

    def test_a_run_moves_between_back_ends_and_translates_on_both(self):
        self.train(precision="int8", optim="adam", max_steps=3)
        resume = {"train_from": "m_checkpoint.safetensors", "continue_": True}
        self.assertRegex(self.train(max_steps=5, **resume, **OPENCL).stdout, r"Back end: OpenCL CPU 1 \(.*\), fp32")
        self.assertIn("Back end: CPU", self.train(max_steps=7, **resume).stdout)
        self.assertEqual(self.checkpoint()[0]["training"]["updates"], 7)
        search = {"max_sent_length": 4, "model": ["m_checkpoint.safetensors"] * 2}
        on_cpu, on_opencl = (self.translate_to_json(TEXT, **search, **device) for device in ({}, OPENCL))
        for ours, theirs in zip(on_opencl, on_cpu, strict=True):
            self.assertEqual(ours["hypotheses"][0]["text"], theirs["hypotheses"][0]["text"])
            self.assertAlmostEqual(ours["hypotheses"][0]["score"], theirs["hypotheses"][0]["score"], delta=1e-4)

    def test_a_preset_goes_through_all_its_stages(self):
        for side in ("src", "tgt"):
            self.write(f"few-{side}", "\n".join(self.lines(side)[:3]))
        log = self.train(preset="best", ensemble=2, valid_src="few-src", valid_tgt="few-tgt", **OPENCL).stdout
        self.assertIn("for an OpenCL device", log)
        self.assertIn("Search is now", log)
        self.assertIn("an ensemble of 2", self.translate(TEXT, model="m", **OPENCL).stderr)


@unittest.skipUnless(os.environ.get("NMT_TEST_MPIRUN"), "there is no MPI")
class Processes(LauncherTest):
    def test_two_processes_match_one_cpu(self):
        self.assertIn("OpenCL CPU 1", self.assert_matches_one_process(2, OPENCL, valid_src=None, valid_tgt=None))

    def test_a_split_generator_matches_one_cpu(self):
        self.assert_matches_one_process(
            2, OPENCL | {"split_generator": True}, label_smoothing=0.1, max_grad_norm=0.5, validation_metric="chrf"
        )


class Counting(ProgramTest):
    def counts(self, **options):
        with spied(skip_kernels=1, counts=self.folder / "counts"):
            self.log = self.train(**OPENCL, **options).stdout
        return Counter({name: int(total) for name, total in map(str.split, self.lines("counts"))})

    def test_a_batch_of_the_demos_shape_takes_few_launches_and_neither_waits_nor_allocates(self):
        draw = random.Random(1)
        lengths = [draw.randint(1, 46) for _ in range(4000)]
        words = iter(range(10**9))
        self.write("src", "".join("a " * n + "\n" for n in lengths))
        targets = (min(50, max(1, n + draw.randint(-8, 8))) for n in lengths)
        self.write("tgt", "".join(" ".join(f"w{next(words) % 3000}" for _ in range(n)) + "\n" for n in targets))
        options = {"max_batch_size": 64, "rnn_size": 500, "word_vec_size": 500, "report_every": 10**6}
        options |= {"end_epoch": 0, "save_every_epochs": 100}
        short, long = self.counts(max_steps=1, **options), self.counts(max_steps=41, **options)
        self.assertTrue(400 < (long["launches"] - short["launches"]) / 40 <= 900, long)
        for name in ("allocations", "downloads", "waits"):
            self.assertEqual(long[name], short[name], name)

    def test_a_dry_run_plans_the_memory_that_the_driver_gives_out(self):
        options = {"rnn_size": 500, "optim": "adam"}
        planned = amount("Memory .*: about", self.train(dry_run=True, **options, **OPENCL).stdout)
        self.assertAlmostEqual(planned / self.counts(**options)["peak_bytes"], 1, delta=0.01)


class Profiles(ProgramTest):
    def test_every_view_of_a_profile_names_the_device_as_a_cpu(self):
        outputs = {"profiler_output": "run.json", "profiler_trace": "trace.json"}
        log = self.train(end_epoch=2, **outputs, **VALID, **OPENCL).stdout
        for seconds in profiles(log):
            assert_profile_is_sound(self, seconds)
        self.assertRegex(log, r"INFO\] opencl: idle:[-.e0-9]+,host_queueing:[-.e0-9]+,device:[-.e0-9]+\n")
        record = self.read_json("run.json")
        self.assertIn("train.idle", nodes(record["epochs"][0]["tree"]))
        self.assertIn("CLBlast", record["libraries"])
        self.write("log", log)
        self.train(profiler_output="cpu.json")
        self.profile_tool("calibrate", seconds=1, output="device.json", **OPENCL)
        views = [self.profile_tool("show", name).stdout for name in ("run.json", "trace.json", "log")]
        views.append(self.profile_tool("compare", "cpu.json", "run.json").stdout)
        views.append(self.profile_tool("predict", "cpu.json", device="device.json").stdout)
        for view in [log, *views]:
            self.assertIn("OpenCL CPU", view)
            self.assertNotRegex(view, "GPU|cudnn RNN|bf16 has")

    def test_advice_sets_the_device_beside_the_cpu_and_offers_only_a_gpu(self):
        options = {"advise": True, "max_batch_size": 64, "uneven_batches": True}
        log = self.train(**options, **OPENCL).stdout
        self.assertIn("-backend cpu", advice_table(log))
        self.assertRegex(log, r"seconds +CPU +OpenCL CPU +speed-up")
        self.assertIn("no OpenCL device is a GPU", self.train(**options).stdout)
        with spied(gpu=1):
            self.assertIn(
                "on OpenCL GPU",
                advice_table(self.train(**options).stdout)["-backend opencl -gpuid 1 -precision auto"][3],
            )


class GpuCheck(ProgramTest):
    def test_the_whole_check_passes_and_says_that_the_device_is_a_cpu(self):
        check = [ROOT / "tools/gpu-check", "--opencl", "--build", BIN.parent, "--out", "results"]
        summary = self.execute(check).stdout
        self.assertIn("The OpenCL device is a CPU", summary)
        for step in ("gradients", "conformance-opencl", "perplexity-gpu", "steps-adam", "beam-texts", "calibrate"):
            self.assertRegex(summary, rf"PASS +{step}\b")


class Devices(ProgramTest):
    def test_the_first_gpu_is_taken_unless_gpuid_names_another_device(self):
        with spied(gpu=2), mock.patch.dict(os.environ, POCL_DEVICES="pthread pthread"):
            self.assertRegex(self.execute([BIN / "nmt-train", "-version"]).stdout, "OpenCL CPU 1 .*\n  OpenCL GPU 2 ")
            self.assertIn("Back end: OpenCL GPU 2", self.train(max_steps=1, **OPENCL).stdout)
            self.assertIn("Back end: OpenCL CPU 1", self.train(max_steps=1, gpuid=1, **OPENCL).stdout)
            self.assertIn("no OpenCL device 3: the drivers find 2", self.train(1, gpuid=3, **OPENCL).stderr)

    def test_what_is_missing_is_named_or_the_cpu_takes_over(self):
        (self.folder / "empty").mkdir()
        broken = {"POCL_EXTRA_BUILD_FLAGS": "-Dfloat=nothing", "XDG_CACHE_HOME": str(self.folder / "cache")}
        for message, environment in (
            ("module /no/such.so is missing. Build it with 'make opencl'", {"NMT_OPENCL_MODULE": "/no/such.so"}),
            ("cannot be loaded .* CLBlast", {"NMT_OPENCL_MODULE": str(self.folder / "src")}),
            ("no OpenCL driver is installed. Install", {"OCL_ICD_VENDORS": str(self.folder / "empty")}),
            ("drivers find no device", {"POCL_DEVICES": "none"}),
            ("kernels do not build for OpenCL CPU 1 .* newer driver", broken),
        ):
            with self.subTest(message), mock.patch.dict(os.environ, environment):
                self.assertRegex(self.train(1, **OPENCL).stderr, f"-backend opencl: .*{message}")
                log = self.train(fallback_to_cpu=True, max_steps=1, **OPENCL).stdout
                self.assertRegex(log, rf"WARNING.*{message}")
                self.assertIn("Back end: CPU", log)

    def test_options_that_it_lacks_are_refused_or_warned_of(self):
        self.assertIn("has no -precision bf16", self.train(2, precision="bf16", **OPENCL).stderr)
        self.assertIn("has no -cudnn", self.train(2, cudnn="RNN", gpuid=1, **OPENCL).stderr)
        log = self.train(max_steps=1, sparse_gradient=True, threads=2, cuda_graphs="false", **OPENCL).stdout
        for flag in ("sparse_gradient", "threads", "cuda_graphs"):
            self.assertRegex(log, f"WARNING.*-{flag} .*has no effect")

    def test_too_little_memory_is_found_before_the_first_step(self):
        with spied(largest_buffer=1_000_000):
            result = self.train(1, rnn_size=512, **OPENCL)
        self.assertRegex(result.stderr, r"a buffer holds at most 1 MB. Lower -max_batch_size")
        self.assertNotIn("Iteration", result.stdout)
        with spied(memory=20_000_000):
            self.assertRegex(self.train(1, rnn_size=512, **OPENCL).stderr, r"of 20 MB are taken. Lower -max_batch_size")

    def test_a_device_that_takes_the_hosts_memory_is_held_to_the_hosts_limit(self):
        arguments = command("nmt-train", **TINY | OPENCL | {"save_model": "m", "rnn_size": 5000})
        result = self.execute(arguments, 1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)))
        self.assertRegex(result.stderr, "but ulimit -v leaves .* Lower -max_batch_size")

    def test_a_driver_with_smaller_groups_and_untimed_markers_still_trains_and_profiles(self):
        with spied(kernel_limit=64, untimed_markers=1):
            (seconds,) = profiles(self.train(profiler=True, **VALID, **OPENCL).stdout)
        assert_profile_is_sound(self, seconds)

    def test_the_driver_leaves_nohup_in_force(self):
        options = TINY | OPENCL | {"save_model": "m", "end_epoch": 5, "report_every": 1}
        with subprocess.Popen(
            ["nohup", *command("nmt-train", **options)], cwd=self.folder, stdout=subprocess.PIPE, text=True
        ) as run:
            self.wait_for(run, "Iteration")
            run.send_signal(signal.SIGHUP)
            self.assertIn("epoch 5 is done", run.stdout.read())

    @unittest.skipUnless((BIN.parent / "python/nmt").exists(), "the Python package was not built")
    def test_a_forked_child_is_refused_and_does_not_hang(self):
        self.train(max_steps=1)
        result = self.execute(
            [sys.executable, "-c", FORKS], env=os.environ | {"PYTHONPATH": str(BIN.parent / "python")}
        )
        self.assertEqual(result.stdout.count("start method 'spawn'"), 2)

    def test_a_benchmark_leaves_out_what_the_device_lacks_and_does_not_call_it_a_gpu(self):
        grid = {"sweep": "backend=opencl", "precision": ["fp32", "bf16"], "gpuid": 1, "cudnn": "RNN"}
        listed = self.execute(command("nmt-bench", dry_run=True, **grid)).stdout
        self.assertIn("device1_fp32_backend=opencl", listed)
        self.assertNotRegex(listed, "bf16|cudnn")

    def test_the_programs_do_not_link_the_modules_libraries(self):
        self.assertNotRegex(self.execute(["ldd", BIN / "nmt-train"]).stdout, "clblast")


class Oclgrind(ProgramTest):
    """The optimiser is off, since the check for uninitialised values does not know all that it emits."""

    def simulate(self, program, *flags, checks=("--data-races", "--uninitialized", "--check-api")):
        simulator = [os.environ.get("NMT_TEST_OCLGRIND", "oclgrind"), "--max-wgsize", "64", *checks]
        simulator += ["--build-options", "-cl-opt-disable", "--num-threads", "1", "--log", "findings"]
        with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(self.folder / "cache")):
            result = self.execute([*simulator, BIN / program, "-backend", "opencl", *flags], stdin="a b\nc\n")
        self.assertIn("Oclgrind Simulator", result.stdout + result.stderr)
        self.assertEqual("\n".join(self.lines("findings")), "")
        return result

    def test_an_update_and_a_beam_search_have_no_race_and_read_nothing_unwritten(self):
        self.write("src", "a b c\nb\n")
        self.write("tgt", "x\ny z\n")
        flags = "-preset none -train_src src -train_tgt tgt -save_model m -end_epoch 1 -uneven_batches -layers 1"
        self.simulate("nmt-train", *f"{flags} -rnn_size 4 -word_vec_size 3 -optim adam".split())
        search = "-model", "m", "-beam_size", "2", "-max_sent_length", "2"
        on_cpu = self.execute([BIN / "nmt-translate", *search], stdin="a b\nc\n").stdout
        self.assertEqual(self.simulate("nmt-translate", *search).stdout, on_cpu)

    def test_kernels_come_from_the_cache_unless_its_file_is_damaged(self):
        self.write("src", "a\n")
        self.train(train_tgt="src")
        flags = "-model", "m", "-max_sent_length", "1", "-beam_size", "1"
        self.simulate("nmt-translate", *flags, checks=())
        (file,) = (self.folder / "cache/nmt").iterdir()
        whole, written = file.read_bytes(), file.stat().st_ino
        self.simulate("nmt-translate", *flags, checks=())
        self.assertEqual(file.stat().st_ino, written)
        file.write_bytes(whole[: len(whole) // 2])
        self.simulate("nmt-translate", *flags, checks=())
        self.assertEqual(file.read_bytes(), whole)
