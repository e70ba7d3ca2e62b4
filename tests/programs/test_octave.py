"""The package +nmt in GNU Octave, from an installation whose path a shell would misread."""

import os
import struct

from support import BIN, ProgramTest

CMAKE = os.environ.get("NMT_TEST_CMAKE", "cmake")
OCTAVE = os.environ.get("NMT_TEST_OCTAVE", "octave")

CALLS = r"""
odd = '-it''s $(touch ran); `touch ran` "a" b';
nmt.train('train_src', {'src', 'src'}, 'train_tgt', {'tgt', 'tgt'}, 'corpus_weights', [1 0.5], 'preset', 'none', ...
          'rnn_size', 8, 'word_vec_size', 8, 'end_epoch', 2, 'input_feed', false, 'save_model', odd, ...
          'profiler_output', 'run.json');
texts = {'the cat', ''; sprintf('é "\\ \n the dog'), 'a'};
[translations, details] = nmt.translate(odd, texts, 'max_sent_length', 3, 'split_sentences', true, 'protect', true, ...
                                        'profiler_output', 'search.json');
assert(size(translations), [2 2]);
assert(isempty(translations{1, 2}) && ~isempty(strfind(translations{2, 1}, newline)));
assert(details{1}.hypotheses(1).score < 0);
assert(size(nmt.translate(odd, {}, 'log_level', 'ERROR')), [0 0]);
fprintf('FIRST %s\n', translations{1});

profile = nmt.read_profile('run.json');
fprintf('TRAIN %.6f\n', profile.nodes(strcmp({profile.nodes.path}, 'train')).seconds);
fprintf('BARS %.6f\n', sum(nmt.plot_profile(profile, 'run.json'))(2));
assert(all(nmt.plot_profile('search.json') > 0));
for call = {@() nmt.train('epochs', 3), @() nmt.translate('absent', {'a'}), @() nmt.train('seed'), ...
            @() nmt.plot_profile(profile, 'search.json')}
  try
    call{1}();
  catch failure
    fprintf('%s: %s\n', failure.identifier, failure.message);
  end
end
"""


class Octave(ProgramTest):
    def setUp(self):
        super().setUp()
        prefix = self.folder / "nmt's own prefix"
        self.execute([CMAKE, "--install", BIN.parent, "--component", "nmt", "--prefix", prefix])
        (self.folder / "temporary").mkdir()
        self.environment = os.environ | {
            "OCTAVE_PATH": str(prefix / "share/nmt/matlab"),
            "OMP_NUM_THREADS": "1",
            "TMPDIR": str(self.folder / "temporary"),
        }

    def octave(self, code):
        self.write("calls.m", f"set(0, 'DefaultFigureVisible', 'off');\n{code}")
        return self.execute([OCTAVE, "--norc", "--no-history", "--quiet", "calls.m"], env=self.environment).stdout

    def test_the_example_trains_translates_and_plots(self):
        self.assertIn("pomme", self.octave("profile_and_plot"))
        picture = (self.folder / "profile.png").read_bytes()
        self.assertGreater(min(struct.unpack(">II", picture[16:24])), 300)

    def test_values_and_texts_arrive_as_they_are_and_errors_become_octaves(self):
        output = self.octave(CALLS)
        (model,) = (path.name for path in self.folder.glob("-it's*_checkpoint.safetensors"))
        options = self.checkpoint(model.removesuffix("_checkpoint.safetensors"))[0]["options"]
        self.assertEqual((options["corpus_weights"], options["input_feed"]), (["1", "0.5"], False))
        self.assertFalse((self.folder / "ran").exists())
        first = self.translate("the cat", model=f"./{model}", max_sent_length=3, protect=True).stdout
        self.assertIn(f"FIRST {first}", output)
        seconds = self.read_json("run.json")["epochs"][1]["tree"][0]["seconds"]
        self.assertIn(f"TRAIN {seconds:.6f}\nBARS {seconds:.6f}", output)
        for message in (
            "nmt:usage: .*-end_epoch",
            "nmt:failure: .*absent",
            "nmt:usage: .*pairs",
            "nmt:usage: .*not both",
        ):
            self.assertRegex(output, message)
        self.assertEqual(list((self.folder / "temporary").glob("tmp.*")), [])
