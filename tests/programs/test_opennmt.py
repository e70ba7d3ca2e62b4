"""OpenNMT's command lines and configurations, with only the programs' names changed."""

import itertools
import re
import shutil
import struct

from support import BIN, ProgramTest, command, read_safetensors

# Flags that nmt lacks or names otherwise, as OpenNMT's -save_config writes them at their defaults.
COMMON = """h=false md=false config= save_config=saved.txt log_file= disable_logs=false log_level=INFO log_tag=
    hook_file= idx_files=false tok_src_mode=space tok_tgt_joiner=￭ tok_src_case_feature=false tok_src_segment_alphabet=
    tok_tgt_bpe_EOT_marker=</w> tok_src_bpe_mode=suffix"""
TEXT = """train_dir= src_suffix=.src tgt_suffix=.tgt shuffle=true sort=true keep_frequency=false features_vocabs_prefix=
    time_shift_feature=true gsample=0 gsample_dist= check_plength=false preprocess_pthreads=4 data_type=bitext
    report_progress_every=100000 src_seq_length=50 src_vocab_size=50000"""
SEARCH = """lm_model= lm_weight=0.1 beam_size=5 max_sent_length=250 replace_unk=false replace_unk_tagged=false n_best=1
    lexical_constraints=false limit_lexical_constraints=false placeholder_constraints=false phrase_table=
    max_num_unks=inf target_subdict= pre_filter_factor=1 length_norm=0 coverage_norm=0 eos_norm=0
    dump_input_encoding=false save_beam_to= gpuid=0 fallback_to_cpu=false fp16=false no_nccl=false"""
TRAINING = """model_type=seq2seq model= brnn=true encoder_type=rnn dbrnn=false pdbrnn=false pdbrnn_reduction=2
    pdbrnn_merge=concat attention=global dropout_words=0 feat_merge=concat feat_vec_exponent=0.7 feat_vec_size=20
    cnn_layers=2 cnn_kernel=3 cnn_size=500 use_pos_emb=true max_pos=50 start_iteration=1 curriculum=0 sample=0
    sample_type=uniform sample_perplexity_init=15 sample_perplexity_max=-1.5 sample_vocab=false update_vocab=none
    save_validation_translation_every=0 scheduled_sampling=1 scheduled_sampling_scope=token async_parallel=false
    scheduled_sampling_decay_type=linear scheduled_sampling_decay_rate=0 async_parallel_minbatch=1000 exp=
    exp_host=127.0.0.1 exp_port=8889 disable_mem_optimization=false max_batch_size=160 max_tokens=1800"""
SMALL = "-rnn_size 16 -word_vec_size 8 -end_epoch 2"


class CommandLines(ProgramTest):
    def run_line(self, line, status=0):
        program, *arguments = line.split()
        return self.execute([BIN / program, *arguments], status)

    def test_the_quick_start_runs_with_its_torch_names(self):
        self.run_line("nmt-preprocess -train_src src -train_tgt tgt -valid_src src -valid_tgt tgt -save_data demo")
        self.run_line(f"nmt-train -data demo-train.t7 -save_model model -save_every_epochs 0 {SMALL}")
        (last,) = (name.removesuffix(".safetensors") for name in self.saved() if "epoch" in name)
        self.assertTrue(last.startswith("model_epoch2_"))
        self.run_line("nmt-translate -model model_final.t7 -src src -output pred.txt -max_sent_length 5")
        self.run_line("nmt-export -model model_final.t7 -gpuid 1 -force")
        self.run_line(f"nmt-export -models {last}.t7,model_final.t7 -output_model mean.t7")
        for model in ("model_final_release.t7", "mean.t7"):
            self.run_line(f"nmt-translate -model {model} -src src -output again.txt -max_sent_length 5")
            self.assertEqual(self.lines("again.txt"), self.lines("pred.txt"))
        self.run_line(f"nmt-train -data demo-train.t7 -train_from {last}.t7 -continue -end_epoch 3")

        self.write("real.t7", struct.pack("<iii", 3, 1, 5))
        for line in ("nmt-translate -model", "nmt-export -model", "nmt-train -save_model m -data"):
            self.assertIn("real.t7 is a Torch file", self.run_line(f"{line} real.t7", 1).stderr)
        self.assertIn("gone.t7", self.run_line("nmt-translate -model gone.t7", 1).stderr)

    def test_saved_configurations_load_while_the_lacking_flags_are_at_their_defaults(self):
        def configure(*parts):
            self.write("saved.txt", "".join(pair.replace("=", " = ") + "\n" for part in parts for pair in part.split()))

        configure(COMMON, TEXT, "dry_run=false")
        self.run_line("nmt-preprocess -config saved.txt -train_src src -train_tgt tgt -save_data d -src_vocab_size 20")
        configure(COMMON, TEXT, SEARCH, TRAINING)
        line = f"nmt-train -config saved.txt -data d-train.t7 -save_model m -overwrite {SMALL}"
        self.run_line(f"{line} -brnn false -optim adadelta -learning_rate 1")
        self.assertEqual(self.checkpoint()[0]["options"]["encoder_type"], "rnn")
        self.assertIn("src_vocab_size has no effect", self.run_line(line).stdout)
        options = self.checkpoint()[0]["options"]
        self.assertEqual([options["encoder_type"], options["src_vocab_size"]], ["brnn", [20]])
        configure(COMMON, SEARCH, "time=false detokenize_output=false")
        self.assertEqual(self.translate("a\n", config="saved.txt").stdout.count("\n"), 1)
        configure(COMMON, "lm_weight=0.2")
        self.assertRegex(self.translate(status=2, config="saved.txt").stderr, r"line 17: -lm_weight is an OpenNMT")

    def test_older_names_and_lacking_flags(self):
        self.assertEqual(self.train(dbrnn=True, disable_logs=True, scheduled_sampling=1).stdout, "")
        self.assertEqual(self.checkpoint()[0]["options"]["encoder_type"], "dbrnn")
        for message, options in (
            ("-brnn contradicts -encoder_type dbrnn", {"dbrnn": True, "brnn": True}),
            ("not 'cnn', which is a choice of OpenNMT", {"encoder_type": "cnn"}),
            ("-shuffle is an OpenNMT option", {"shuffle": True}),
            ("-sampled_softmax serves", {"sample_vocab": True}),
            ("-beam_size is an OpenNMT option", {"beam_size": 2}),
            ("mpirun -n 2 nmt-train -gpuid 1 2", {"gpuid": "1,2"}),
            ("-gpuid takes whole numbers", {"gpuid": "1,"}),
        ):
            self.assertIn(message, self.train(2, **options).stderr)

    def test_a_tagged_log_is_still_a_profile(self):
        log = self.train(log_tag="run 7", profiler=True).stdout
        self.assertTrue(all(line.startswith("run 7 [") for line in log.splitlines()))
        self.write("tagged.log", log)
        self.write("plain.log", log.replace("run 7 [", "["))
        shown = [self.profile_tool("show", f"{name}.log").stdout.replace(name, "") for name in ("tagged", "plain")]
        self.assertEqual(*shown)

    def test_the_search_flags(self):
        self.train()
        self.write("words", "chat\n le \nle\nnothing\n</s>\n")
        result = self.translate(src="src", target_subdict="words", max_num_unks=0, max_sent_length=4, time=True)
        self.assertLessEqual(set(result.stdout.split()), {"chat", "le"})
        self.assertIn("line 4: 'nothing' is not a target token", result.stderr)
        self.assertRegex(result.stderr, r"avg real\t0\.\d+\n.*avg user\t0\.\d+\n.*avg sys\t0\.\d+")
        self.assertIn("has none of the model's", self.translate("a", 1, target_subdict="src").stderr)
        self.write("table", "cat|||matou\n")
        self.assertIn("matou", self.translate("the cat", phrase_table="table", lexical_constraints=True).stdout.split())

    def test_a_checkpoint_is_described_and_gives_its_word_vectors(self):
        self.train(src_lang="en", max_steps=3)
        before = self.saved()
        text = self.execute(command("nmt-export", model=before[0], describe=True, output_dir="new/vectors")).stdout
        self.assertEqual(self.saved(), before)
        metadata, tensors = read_safetensors(self.folder / before[0])
        for part in ("-rnn_size 16", f"Source: {len(metadata['src_vocab'])} words of en", "3 updates"):
            self.assertIn(part, text)
        self.assertEqual(
            {name: shape for name, (shape, _) in tensors.items()},
            {name: [int(n) for n in shape.split(",")] for name, shape in re.findall(r"  (\S+) \[(.*)\]", text)},
        )
        for side, module in (("src", "encoder"), ("tgt", "decoder")):
            rows = [line.split(" ") for line in self.lines(f"new/vectors/{side}_embeddings.txt")]
            self.assertEqual([row[0] for row in rows], metadata[f"{side}_vocab"])
            values = [f"{value:.6f}" for value in tensors[f"{module}.embedding.weight"][1]]
            self.assertEqual([value for row in rows for value in row[1:]], values)


class ShortEpochs(ProgramTest):
    def test_a_sample_shortens_the_epoch_and_resumes_exactly(self):
        for kind in ("uniform", "partition"):
            options = {"sample": 50, "sample_type": kind, "max_batch_size": 10, "uneven_batches": True, "end_epoch": 4}
            self.train(save_model="whole", profiler_output="record.json", curriculum=2, **options)
            epochs = self.read_json("record.json")["epochs"]
            self.assertEqual([epoch["sentences"] for epoch in epochs], [50] * 4)
            self.train(max_steps=7, curriculum=2, **options)
            self.execute(command("nmt-train", train_from="m_checkpoint.safetensors", continue_=True))
            self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])
        self.assertEqual(sum(epoch["source_tokens"] for epoch in epochs), len(" ".join(self.lines("src")).split()))

    def test_a_folder_is_its_files_in_order(self):
        (self.folder / "d").mkdir()
        for (name, first), (side, suffix) in itertools.product(
            (("b", 100), ("a", 0)), (("src", "en"), ("tgt", "fr.en"))
        ):
            self.write(f"d/{name}.{suffix}", "\n".join(self.lines(side)[first : first + 100]))
        self.write("d/README", "not a corpus")
        folder = {"train_dir": "d", "src_suffix": ".en", "tgt_suffix": ".fr.en"}
        alone = {"train_src": None, "train_tgt": None}
        self.train(save_model="whole")
        self.train(max_steps=2, **folder | alone)
        self.execute(command("nmt-train", train_from="m_checkpoint.safetensors", continue_=True))
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])
        self.execute(command("nmt-preprocess", save_data="p", **folder))
        self.train(data="p-train.nmt", **alone)
        self.assertEqual(self.checkpoint()[1], self.checkpoint("whole")[1])
        self.assertIn("of d/b.en (75%)", self.train(corpus_weights=[1, 3], max_batch_size=1, **folder | alone).stdout)

        self.assertIn("would overwrite", self.train(2, save_config="d/a.en", **folder | alone).stderr)
        self.execute(command("nmt-preprocess", save_data="p", log_file="d/b.fr.en", **folder), 2)
        shutil.copy(self.folder / "tgt", self.folder / "d/c.fr.en")
        self.assertIn("d/c.en is missing", self.train(1, **folder | alone).stderr)
        self.assertIn("no file that ends in .src", self.train(1, train_dir="d", **alone).stderr)
        self.assertIn("cannot list -train_dir gone", self.train(1, train_dir="gone", **alone).stderr)
