"""XLIFF files, and other formats by way of them through Translate Toolkit."""

import codecs
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from support import BIN, ROOT, SAMPLE, ProgramTest, command
from translate.storage import xliff, xliff2

VERSION_1 = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE xliff PUBLIC "-//XLIFF//DTD XLIFF//EN" "xliff.dtd">
<xliff version='1.2' xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff">
 <file original="a" source-language="en" target-language="fr" datatype="html"><body>
  <!-- the cat&#xA0;stays -->
  <trans-unit id="missing">
   <source>the cat sees
     a red apple .</source>
   <alt-trans><source>the dog</source><target/></alt-trans>
  </trans-unit>
  <trans-unit id="codes"><source>the <x id="1"/> sees <g id="2">a <bpt id="3">&lt;the dog&gt;</bpt>red<ept id="3">&lt;/b&gt;</ept> apple</g> &amp; <mrk mtype="protected">the cat</mrk> .<x id="4" ctype="lb"/></source><target xml:lang='fr' state="new" /></trans-unit>
  <trans-unit id="copy"><source><![CDATA[the dog sees <b>the cat</b> .]]></source><target state="needs-translation"><![CDATA[the dog sees <b>the cat</b> .]]></target></trans-unit>
  <trans-unit id="segments"><source>the cat sees a dog . the dog sees a cat .</source>
   <seg-source><g id="1"><mrk mtype="seg" mid="1">the cat sees a dog .</mrk> <mrk mtype="seg" mid="2">the dog sees a cat .</mrk></g></seg-source>
   <target><g id="1"><mrk mtype="seg" mid="1"/> <mrk mtype="seg" mid="2"/></g></target></trans-unit>
  <trans-unit id="space" xml:space="preserve"><source> the cat .
the dog .
</source><target></target></trans-unit>
  <trans-unit id="kept done"><source>the cat</source><target state="new">un chat</target></trans-unit>
  <trans-unit id="kept approved" approved="yes"><source>the cat</source></trans-unit>
  <trans-unit id="kept final"><source>the cat</source><target state="final"/></trans-unit>
  <trans-unit id="kept locked" mq:locked="locked"><source>the cat</source></trans-unit>
  <trans-unit id="kept blank"><source> </source></trans-unit>
  <group translate="no"><trans-unit id="kept group"><source>the cat</source></trans-unit>
   <trans-unit id="again" translate="yes"><source>the cat</source></trans-unit></group>
 </body></file>
</xliff>
"""  # noqa: E501

VERSION_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="fr-CA">
 <file id="f">
  <unit id="codes"><originalData><data id="d">the cat</data></originalData>
   <segment state="initial"><source>the <ph id="1" dataRef="d"/> sees <pc id="2">a <sc id="3"/>red<ec startRef="3"/> apple</pc><cp hex="0001"/> .</source></segment>
   <ignorable><source> </source></ignorable>
   <segment><source>the dog sees <mrk id="4" translate="no">the cat</mrk> .</source><target/></segment>
  </unit>
  <unit id="kept" translate="no"><segment><source>the cat</source></segment></unit>
  <unit id="kept too"><segment state="final"><source>the cat</source><target/></segment></unit>
 </file>
</xliff>
"""  # noqa: E501


def without_targets(text):
    return re.sub(r"\s*<target(?:[^>]*/>|.*?</target>)|(?<=<segment)[^>]*", "", text, flags=re.DOTALL)


def codes(element):
    return sorted((code.tag, *sorted(code.attrib.items())) for code in element.iter() if code is not element)


class Xliff(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        corpus = {
            "train_src": SAMPLE / "train.en",
            "train_tgt": SAMPLE / "train.fr",
            "src_lang": "en",
            "tgt_lang": "fr",
        }
        run = command("nmt-train", **corpus, rnn_size=64, end_epoch=4, threads=1, save_model="m")
        subprocess.run(run, cwd=folder.name, check=True, capture_output=True)
        cls.model = Path(folder.name, "m_best.safetensors")

    def fill(self, data, status=0, **options):
        self.write("in.xlf", data)
        result = self.translate(status=status, model=self.model, src="in.xlf", output="out.xlf", **options)
        return (self.folder / "out.xlf").read_bytes() if status == 0 else result.stderr

    def test_version_1_differs_only_in_the_targets_that_were_empty(self):
        filled = self.fill(VERSION_1).decode()
        self.assertEqual(without_targets(filled), without_targets(VERSION_1))
        for line in VERSION_1.splitlines():
            self.assertTrue('id="kept' not in line or line in filled, line)
        units = {unit.get("id"): unit for unit in ElementTree.fromstring(filled).iterfind(".//{*}trans-unit")}
        targets = {name: unit.find("{*}target") for name, unit in units.items() if not name.startswith("kept")}
        for name, target in targets.items():
            self.assertEqual(
                (target.get("state"), target.get("state-qualifier")), ("needs-review-translation", "mt-suggestion")
            )
            self.assertTrue(0 < float(target.get("{http://www.w3.org/2005/11/its}mtConfidence")) <= 1)
            self.assertEqual(
                codes(target), codes(units[name].find("{*}seg-source" if name == "segments" else "{*}source"))
            )
        plain = self.translate_to_json("the cat sees a red apple .", model=self.model)[0]["hypotheses"][0]
        self.assertEqual(targets["missing"].text, plain["text"])
        self.assertIn(f'its:mtConfidence="{plain["confidence"]:.2f}">{plain["text"]}', filled)
        self.assertEqual(
            [targets["codes"].findtext(f".//{{*}}{name}") for name in ("bpt", "mrk")], ["<the dog>", "the cat"]
        )
        self.assertRegex(targets["copy"].text, r"chien.*<b>.*</b>")
        self.assertRegex(targets["space"].text, r"^ \S.*\n.*\n$")
        self.assertTrue(all("voit" in segment.text for segment in targets["segments"].iterfind(".//{*}mrk")))
        self.assertEqual(xliff.xlifffile.parsestring(filled.encode()).units[0].target, plain["text"])
        self.assertEqual(self.fill(filled).decode(), filled)

    def test_version_2_has_its_state_on_the_segment_and_must_name_its_language(self):
        filled = self.fill(VERSION_2).decode()
        self.assertEqual(without_targets(filled), without_targets(VERSION_2))
        segments = ElementTree.fromstring(filled).findall(".//{*}segment")
        self.assertEqual([one.get("state") for one in segments], ["translated", "translated", None, "final"])
        for segment in segments[:2]:
            self.assertRegex(segment.get("subState"), r"^nmt:mt-[01]\.\d\d$")
            self.assertEqual(codes(segment.find("{*}target")), codes(segment.find("{*}source")))
        self.assertIn("voit", xliff2.Xliff2File.parsestring(filled.encode()).units[0].target)
        self.assertIn(b'trgLang="fr"', self.fill(VERSION_2.replace(' trgLang="fr-CA"', "")))

        self.train(max_steps=1)
        self.assertIn("has no trgLang", self.translate(status=2, src="in.xlf").stderr)
        self.assertIn('trgLang="fr-FR"', self.translate(src="in.xlf", tgt_lang="fr_FR").stdout)

    def target_of(self, unit, version="1.2"):
        filled = self.fill(f'<xliff version="{version}" trgLang="fr"><file>{unit}</file></xliff>').decode()
        return "".join(re.findall(r"<target[^>]*>(.*)</target>", filled, re.DOTALL))

    def test_segments_are_filled_one_by_one_beside_those_that_are_done_or_locked(self):
        def segments(*texts):
            return '<x id="1"/>' + "".join(f'<mrk mtype="seg" mid="{i}">{text}</mrk>' for i, text in enumerate(texts))

        source = f"<source>a</source><seg-source>{segments('the dog', 'the cat', 'the cat')}</seg-source>"
        locks = '<sdl:seg-defs><sdl:seg id="1"/><sdl:seg id="2" locked="true"/></sdl:seg-defs>'
        unit = f"<trans-unit>{source}<target>{segments('un toutou', '', '')}</target>{locks}</trans-unit>"
        self.assertEqual(self.target_of(unit), segments("un toutou", "le chat", ""))

    def test_what_a_translation_would_break_is_kept_or_left_empty(self):
        def target(source):
            return self.target_of(f"<unit><segment><source>{source}</source></segment></unit>", "2.0")

        self.assertEqual(target("{n, plural, =1 {the cat} other {the dogs}}"), "")
        self.assertEqual(target("the cat " + '<ph id="1"/> ' * 10_001), "")
        self.assertEqual(target("the cat&#10;&#10;the dog"), "le chat\n\nle chien")
        for kept in ("%#@cats@", '<sm id="1" translate="no"/>the cat<em startRef="1"/>'):
            self.assertIn(kept, target(f"the dog sees {kept} ."))

    def test_a_file_as_other_tools_save_it_gives_the_same_targets(self):
        def targets(data):
            return ["".join(one.itertext()) for one in ElementTree.fromstring(data).iterfind(".//{*}target")]

        text = VERSION_1.replace("a red apple", "a café")
        expected = targets(self.fill(text))
        prefixed = re.sub(r"<(/?)(?!b>)(?=[a-z])", r"<\1x:", text).replace("xmlns=", "xmlns:x=")
        for data in (
            codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
            prefixed,
            *(text.replace("UTF-8", name).encode(name) for name in ("UTF-16", "ISO-8859-1")),
        ):
            self.assertEqual(targets(self.fill(data)), expected)

    def test_a_bad_file_gets_its_line_and_the_earlier_output_stays(self):
        whole = self.fill(VERSION_2)
        laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
        for data, message in (
            (VERSION_2[:300], "line 4: not well-formed XML"),
            ("", "line 1: not well-formed XML"),
            (VERSION_2.replace("the dog", "<pc>" * 100_000), "line 6: elements are nested past the limit"),
            (
                f'<!DOCTYPE x [<!ENTITY e0 "a">{laughs}]><xliff version="1.2">&e12;</xliff>',
                "line 1: it has declarations",
            ),
            ('<!DOCTYPE x [<!ENTITY e SYSTEM "src">]><xliff version="1.2">&e;</xliff>', "line 1: it has declarations"),
            (VERSION_1.replace("&amp;", "&nbsp;"), "line 11: XML does not define the entity &nbsp;"),
            ("<tmx/>", "line 1: this is not XLIFF"),
            (
                VERSION_1.replace("</file>", '</file><file target-language="de"/>'),
                "line 26: this <file> is to be in de",
            ),
        ):
            self.assertIn(f"in.xlf, {message}", self.fill(data, 1))
        self.assertIn("is to be in de, which the model does not write", self.fill(VERSION_2.replace("fr-CA", "de"), 2))
        self.assertIn("-input_format xliff", self.fill(VERSION_2, 2, n_best=2))
        self.assertEqual((self.folder / "out.xlf").read_bytes(), whole)

    def test_another_structured_file_is_refused_with_its_converter(self):
        for name, converter in (("a.po", "po2xliff"), ("A.MD", "md2po"), ("a.srt.gz", "sub2po"), ("a.docx", "pandoc")):
            self.write(name, "the cat\n")
            self.assertIn(converter, self.translate(status=2, model=self.model, src=name).stderr)
        self.assertIn("chat", self.translate(model=self.model, src="a.po", input_format="text").stdout)
        self.assertIn("promises a .xlf", self.translate(status=2, model=self.model, src="src", output="a.xlf").stderr)

    def test_the_guides_round_trips(self):
        shutil.copy(self.model, self.folder / "en-fr_best.safetensors")
        blocks = re.findall(
            r"^```sh\n(.*?)^```", (ROOT / "docs/guides/translators-files.md").read_text(), re.DOTALL | re.MULTILINE
        )
        path = f"{BIN}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.execute(["bash", "-euo", "pipefail", "-c", "".join(blocks)], env=os.environ | {"PATH": path})
        po = (self.folder / "fr.po").read_text()
        self.assertRegex(po, r'msgstr ".*%s.*voit.*\\n"')
        self.assertRegex(po, r'msgstr\[0\] ".*%d.*"\nmsgstr\[1\] ".*%d.*"')
        self.assertEqual(po.count("fuzzy, c-format"), 2)
        self.assertIn('\n\nmsgctxt "pet"\nmsgid "the cat"\nmsgstr "le matou"', po)
        self.assertIn('#, fuzzy\nmsgctxt "animal"\nmsgid "the cat"\nmsgstr "le chat"', po)
        self.assertRegex(
            (self.folder / "fr.md").read_text(),
            r"(?s)^# .*chat.*\[une pomme rouge\]\(https://a.example/x\).*\n    make all\n",
        )
