"""Corpora as tables, spreadsheets, translation memories and compressed files."""

import bz2
import csv
import gzip
import io
import lzma
import os
import subprocess
import unittest
from xml.sax.saxutils import escape

from support import ProgramTest, command

NO_SIDES = {"train_src": None, "train_tgt": None}
LANGUAGES = {"src_lang": "en", "tgt_lang": "fr"}
COMPRESSORS = {
    "gz": (gzip.compress, gzip.decompress),
    "xz": (lzma.compress, lzma.decompress),
    "bz2": (bz2.compress, bz2.decompress),
    "zst": (
        lambda data: subprocess.check_output(["zstd"], input=data),
        lambda data: subprocess.check_output(["zstd", "-d"], input=data),
    ),
}


class FormatTest(ProgramTest):
    """The pairs hold every character that some format quotes."""

    def setUp(self):
        super().setUp()
        self.pairs = list(zip(self.lines("src"), self.lines("tgt"), strict=True))
        self.pairs[5] = ('he said "hi", <twice>; & left', '"salut"; dit-il, deux fois')
        for side, name in enumerate(("src", "tgt")):
            self.write(name, "".join(pair[side] + "\n" for pair in self.pairs))
        self.expected = self.weights()

    def weights(self, **options):
        self.log = self.train(max_steps=2, dropout=0, **options).stdout
        metadata, tensors = self.checkpoint()
        return metadata["src_vocab"], metadata["tgt_vocab"], tensors

    def assert_reads(self, form, data, **options):
        self.write("pairs", data)
        files = {f"train_{form}": "pairs", f"valid_{form}": "pairs"}
        self.assertEqual(self.weights(**NO_SIDES | files | options), self.expected)

    def refusal(self, form, data, status=1, **options):
        self.write("pairs", data)
        return self.train(status, **NO_SIDES | {f"train_{form}": "pairs"} | options).stderr


class Tables(FormatTest):
    def test_columns_are_picked_by_number_or_by_name(self):
        rows = "".join(f"{i}\t{b}\t{a}\tCC-BY 2.0 #{i}\n" for i, (a, b) in enumerate(self.pairs))
        self.assert_reads("tsv", rows, tsv_columns=[3, 2])
        self.assert_reads("tsv", "\ufeffid\tFrench\tEnglish\tterms\n" + rows, tsv_columns=["english", "French"])
        self.assert_no_warning(self.log)
        self.assertIn("-tsv_columns A B picks", self.refusal("tsv", rows))
        self.assertIn("line 1 has '0', ", self.refusal("tsv", rows, tsv_columns=["en", "fr"]))
        self.assertIn("4 cells, but -tsv_columns needs 5", self.refusal("tsv", rows, tsv_columns=[1, 5]))
        self.assertIn("two different columns", self.refusal("tsv", rows, 2, tsv_columns=[1, 1]))

    def test_a_header_and_blank_last_rows_are_no_pairs(self):
        rows = "".join(f"{a}\t{b}\n" for a, b in self.pairs)
        for header in ("en\tfr", "English\tFrançais", "Source text\tTarget text"):
            self.assert_reads("tsv", f"{header}\n{rows}" + "\n\t\n" * 20)
            self.assertIn("read 200, kept 200 pairs", self.log)
        self.write("pairs", "left\tright\n" + rows)
        self.assertIn(
            "If it is a header, add -tsv_columns left right", self.train(train_tsv="pairs", **NO_SIDES).stdout
        )

    def test_a_header_names_the_two_columns_among_others(self):
        rows = "".join(f"{i}\t{b}\t{a}\tok\n" for i, (a, b) in enumerate(self.pairs))
        self.assert_reads("tsv", "ID\tTarget\tSource\tComment\n" + rows)

    def test_a_quote_that_is_left_open_costs_no_row(self):
        dialogue = '"Stop," he said.\t"Halte", dit-il.\n"Wait\t"Attends\nnow."\tun peu."\nso\t"donc\nyes"\toui\n'
        self.write("pairs", '"a ""b"" c"\td\n' + "a\tb\n" * 250 + dialogue * 10)
        self.assertIn('"Halte",', self.weights(train_tsv="pairs", **NO_SIDES)[1])
        self.assertIn("read 301, kept 301 pairs", self.log)

    def test_the_quotes_of_dialogue_are_text(self):
        self.write("pairs", '"Yes, sir"\t"Oui"\nno, sir\tnon\n')
        self.assertIn('"Oui"', self.weights(train_tsv="pairs", **NO_SIDES)[1])

    def test_a_tab_that_shifts_numbered_columns_is_pointed_out(self):
        self.write("pairs", "0\ta bird\tun oiseau\n1\ta dog\tun chien\n2\ta\tcat\tun chat\n")
        log = self.train(train_tsv="pairs", tsv_columns=[2, 3], **NO_SIDES).stdout
        self.assertIn("pairs, line 3: 4 cells, but the first row has 3 (1 of 3 lines)", log)

    def test_one_bad_line_costs_only_itself(self):
        rows = [f"{a}\t{b}\n" for a, b in self.pairs]
        self.assert_reads("tsv", "".join([*rows[:9], "no tab\n", *rows[9:]]))
        self.assertRegex(self.log, r"WARNING. pairs, line 10: expected one tab .*\(1 of 201 lines\)")
        self.write("pairs", "".join([*rows, "a\0b\tc\n"]))
        self.assertIn("line 201: a zero byte (1 of 201 lines)", self.train(train_tsv="pairs", **NO_SIDES).stdout)
        self.assertIn("a\ufffdb", self.checkpoint()[0]["src_vocab"])
        self.assertEqual(self.translate("a cat\0\0\0\0\nthe\0dog\nthe dog\n").stdout.count("\n"), 3)


@unittest.skipUnless(os.environ.get("NMT_TEST_CSV", "1"), "built without libcsv")
class Spreadsheets(FormatTest):
    def as_csv(self, rows, **dialect):
        text = io.StringIO()
        csv.writer(text, **dialect).writerows(rows)
        return text.getvalue()

    def test_every_separator_and_way_of_quoting(self):
        broken = [(a if "," in a else a.replace(" ", "\n", 1), b) for a, b in self.pairs]
        for separator in ",;\t":
            for rows, quoting in ((self.pairs, csv.QUOTE_MINIMAL), (broken, csv.QUOTE_ALL)):
                self.assert_reads("csv", self.as_csv(rows, delimiter=separator, quoting=quoting))
                self.assert_no_warning(self.log)

    def test_a_spreadsheets_quotes_between_tabs(self):
        broken = [
            (a.replace(" ", "\n", i % 3), b.replace(" ", "\n", i % 2)) for i, (a, b) in enumerate(self.pairs, start=1)
        ]
        for rows in (self.pairs, broken):
            for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
                self.assert_reads("tsv", self.as_csv(rows, delimiter="\t", quoting=quoting))
                self.assert_no_warning(self.log)

    def test_a_huge_cell_names_the_limit(self):
        self.assertIn(
            "line 301: a quoted cell is longer than the limit",
            self.refusal("csv", "a,b\n" * 300 + 'a,"' + "b\n" * 2**20 + '"'),
        )

    def test_excels_habits(self):
        rows = [("Strings", "", ""), ("fr", "en", ""), *((b, a, "") for a, b in self.pairs), ("", "", "")]
        text = "sep=;\r\n" + self.as_csv(rows, delimiter=";")
        for encoding in ("utf-8-sig", "utf-16"):
            self.assert_reads("csv", text.encode(encoding), tsv_columns=["en", "fr"])
        self.assertIn("read 0, kept 0", self.refusal("csv", ""))
        self.assertIn("iconv -f cp1252", self.refusal("csv", text.encode("cp1252"), tsv_columns=["en", "fr"]))

    def test_a_stray_quote_never_swallows_rows_in_silence(self):
        text = self.as_csv(self.pairs[6:])
        self.assertIn("pairs, line 1: a quote is", self.refusal("csv", '"open,cell\n' + text))
        self.assert_reads("csv", '"a" b,c\n' + self.as_csv(self.pairs))
        self.assertIn("pairs, line 1: a quote is not closed, or one inside", self.log)
        self.write("pairs", 'a,b\n"open,c\nd,e\na nail of 5",f\n')
        log = self.train(train_csv="pairs", **NO_SIDES).stdout
        self.assertIn("pairs, line 2: a quoted cell spans lines that could be rows (3 of 4 lines)", log)


class TranslationMemories(FormatTest):
    def as_tmx(self, encoding="UTF-8"):
        units = "".join(
            f'<tu><note>no</note><tuv xml:lang="de"><seg>nein</seg></tuv><tuv lang="FR"><seg>{escape(b)}</seg></tuv>\n'
            f'<tuv xml:lang="en-GB"><seg><bpt i="1">&lt;b&gt;</bpt><hi>{escape(a)}</hi><ept i="1">&lt;/b&gt;</ept>'
            "</seg></tuv></tu>\n"
            for a, b in self.pairs
        )
        start = f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n'
        return f"{start}<tmx><header/><body>{units}</body></tmx>".encode(encoding, "xmlcharrefreplace")

    def test_the_languages_pick_the_text_and_stay_with_the_model(self):
        for data in (self.as_tmx(), self.as_tmx("UTF-16"), self.as_tmx("ISO-8859-1"), gzip.compress(self.as_tmx())):
            self.assert_reads("tmx", data, **LANGUAGES)
        self.train(train_from="m_checkpoint.safetensors", save_model="next", train_tmx="pairs", **NO_SIDES)
        self.execute(command("nmt-export", model="next_checkpoint.safetensors", output="x_checkpoint.safetensors"))
        self.assertLessEqual(LANGUAGES.items(), self.checkpoint("x")[0]["options"].items())

    def test_what_tools_get_wrong_is_read_as_it_was_meant(self):
        self.pairs[7] = ("a red car \U0001f600", "l\u2019auto à 5 €")
        for side, name in enumerate(("src", "tgt")):
            self.write(name, "".join(pair[side] + "\n" for pair in self.pairs))
        self.expected, clean = self.weights(), self.as_tmx()
        for data in (
            *(clean.replace(b"red car", b"red" + space + b"car") for space in (b"&#xB;", b"\x0b", b"&nbsp;")),
            clean.replace("\U0001f600".encode(), b"&#xD83D;&#xDE00;"),
            *(clean.replace(b"UTF-8", name) for name in (b"utf8", b"UTF-16")),
            *(self.as_tmx(encoding) for encoding in ("windows-1252", "UTF-16LE", "Shift_JIS")),
            b"\n" + clean,
            b"\xef\xbb\xbf" + clean.replace(b"UTF-8", b"ISO-8859-1"),
            clean.replace(b"<tu>", b"<!-- <tu>old</tu> --><tu>", 2),
            clean.replace(b"en-GB", b"eng-GB"),
        ):
            self.assert_reads("tmx", data, **LANGUAGES)
        self.assert_reads("tmx", clean.replace(b"en-GB", b"en"), src_lang="en-US", tgt_lang="fr-FR")

    def test_a_bad_unit_is_dropped_and_counted(self):
        for fault in (b"a & b", b"<b>a", b"&unknown;", b"\xff", b"a <!-- b", b"<![CDATA[a"):
            unit = b'<tu><tuv lang="en"><seg>' + fault + b'</seg></tuv><tuv lang="fr"><seg>x</seg></tuv></tu>\n'
            self.assert_reads("tmx", self.as_tmx().replace(b"</tu>\n", b"</tu>\n" + unit, 2), **LANGUAGES)
            self.assertRegex(self.log, r"WARNING. pairs, line 5: .*\(2 of 202 units\)")
        other = self.as_tmx().replace(b'"FR"', b'"fr-CA"', 3).replace(b'"FR"', b'"fr-FR"')
        self.write("pairs", other)
        log = self.train(train_tmx="pairs", src_lang="en", tgt_lang="fr-FR", **NO_SIDES).stdout
        self.assertRegex(log, "3 of 200 units lack .* are: de, en-gb, fr-ca, fr-fr")

    def test_a_placeholder_parts_two_words(self):
        self.assert_reads("tmx", self.as_tmx().replace(b"the ", b"the<ph>&lt;br/&gt;</ph>"), **LANGUAGES)

    def test_wrong_languages_and_the_limits_are_named(self):
        self.assertIn("needs -src_lang and -tgt_lang", self.refusal("tmx", self.as_tmx(), 2))
        self.assertIn("are: de, en-gb, fr", self.refusal("tmx", self.as_tmx(), src_lang="en", tgt_lang="es"))
        for data, message in (
            (self.as_tmx()[:-99], "not well-formed XML"),
            (self.as_tmx()[:-99] + bytes(99), "the file is cut off"),
            ('<!DOCTYPE tmx [<!ENTITY a "b">]><tmx>&a;</tmx>', "line 1: it declares the entity a"),
            ("<!DOCTYPE tmx [" + '<!ATTLIST tu a CDATA "b">' * 201 + "]><tmx/>", "attributes past the limit of 200"),
            ("<tmx>" + "<a>" * 64, "the limit of 64 levels"),
            ("<tmx><tuv><seg>" + "a" * 2**21, "a segment is longer than the limit"),
            ("<tmx><!--" + "a" * 2**23, "a tag or a comment is longer than the limit"),
            (self.as_tmx("windows-1252").replace(b"windows-1252", b"UTF-8"), "may not be the declared one"),
            ('<?xml version="1.0" encoding="none"?><tmx/>', "the encoding none is not known"),
            (b"PK\x03\x04" + bytes(30), "pairs is a zip file"),
            ("<xliff/>", "its root is <xliff>"),
        ):
            self.assertIn(message, self.refusal("tmx", data, **LANGUAGES))


class Compression(FormatTest):
    def test_inputs_and_outputs(self):
        text = "".join(f"{a}\t{b}\n" for a, b in self.pairs).encode()
        plain = self.translate(src="src", max_sent_length=3).stdout
        for extension, (compress, decompress) in COMPRESSORS.items():
            with self.subTest(extension):
                self.assert_reads(
                    "tsv", compress(text[:99]) + compress(text[99:]) + bytes(0 if extension == "zst" else 512)
                )
                self.assertIn("truncated", self.refusal("tsv", compress(text)[:-20]))
                damaged = bytearray(compress(text))
                damaged[len(damaged) // 2] ^= 1
                self.assertIn("pairs", self.refusal("tsv", bytes(damaged)))
                self.translate(src="src", max_sent_length=3, output=f"out.{extension}")
                self.assertEqual(decompress((self.folder / f"out.{extension}").read_bytes()).decode(), plain)
