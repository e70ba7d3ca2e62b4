"""nmt-serve's protocols, limits and ending, with Python's standard library as the client."""

import json
import os
import socket
import unittest
import urllib.parse

from server import LANGUAGES, ServerTest
from support import HAS_GUMBO, command

FORM = "application/x-www-form-urlencoded"
SLOW = {"min_sent_length": 100, "max_sent_length": 100, "beam_size": 60, "threads": 1}
# So many slow texts keep the server busy for seconds. The sanitizers need fewer for that.
BUSY_TEXTS = 20 if os.environ.get("NMT_TEST_SANITIZED") else 1000


class LibreTranslate(ServerTest):
    def test_json_forms_and_queries_give_what_the_program_gives(self):
        self.serve()
        text = "the cat sees a dog .  a red apple falls & é+ ."
        (expected,) = self.expected([text])
        self.assertEqual(self.ask(text)["translatedText"], expected)
        self.assertEqual(list(self.ask("the cat")), ["confidence", "translatedText"])
        form = urllib.parse.urlencode(LANGUAGES | {"q": text})
        parts = "".join(
            f'--part\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
            for name, value in (LANGUAGES | {"q": text}).items()
        )
        for route, body, kind in (
            ("/translate", form, FORM),
            (f"/translate?{form}", "", FORM),
            ("/translate", json.dumps(LANGUAGES | {"q": text}), FORM),
            ("/translate", f"{parts}--part--\r\n".encode(), "multipart/form-data; boundary=part"),
        ):
            self.assertEqual(self.call(route, body, Content_Type=kind)["translatedText"], expected)
        lines = ["the cat", "", "a dog"]
        self.assertEqual(self.ask(lines)["translatedText"], self.expected(lines))
        self.assertEqual(self.ask("\n".join(lines))["translatedText"], "\n".join(self.expected(lines)))
        bare = self.call("/translate", "q=a=b\nthe+cat&source=en&target=fr&format=&alternatives=-1", Content_Type=FORM)
        self.assertEqual(bare["translatedText"], self.ask("a=b\nthe cat")["translatedText"])
        self.assertEqual(self.ask([]), {"translatedText": []})
        self.assertEqual(len(self.ask("the cat", alternatives=99)["alternatives"]), 4)

    @unittest.skipUnless(HAS_GUMBO, "the build has no Gumbo")
    def test_markup_and_terms(self):
        self.write("terms", "cat\tmatou\ndog\ttoutou\n")
        self.serve(glossary="terms")
        text = '<p>the <a href="/x?a=1">cat</a> sees a dog .</p>'
        self.assertEqual(
            [self.ask(text, format="html")["translatedText"]], self.expected([text], protect=True, glossary="terms")
        )
        words = self.ask("the cat sees a dog", terms={"dog": "cabot"})["translatedText"].split()
        self.assertLessEqual({"matou", "cabot"}, set(words))
        for page in ("dog", "<p>dog</p>"):
            self.assertIn("&lt;x&gt;", self.ask(page, terms={"dog": "<x>"}, format="html")["translatedText"])
        self.assertIn("nested", self.ask("<i>" * 600, 400, format="html")["error"])
        escaped = "｟x：％003Cb％003E｠"
        self.assertNotIn(
            "<b>", self.ask(f"<p>dog {escaped}</p>", terms={"dog": escaped}, format="html")["translatedText"]
        )

    def test_regional_tags_find_their_language(self):
        self.serve(model=["m", "m", "m"], src_lang=["en", "zh-Hant", "pt-BR"], tgt_lang=["fr"] * 3)
        expected = self.ask("the cat")
        for source, target in (
            ("en-US", "fr-FR"),
            ("EN_gb", "fr"),
            ("eng", "fr"),
            ("zt", "fr"),
            ("zh-TW", "fr"),
            ("pb", "fr"),
            ("pt", "fr"),
        ):
            self.assertEqual(self.ask("the cat", source=source, target=target), expected, source)
        self.assertIn("This server has en to fr, zh-Hant to fr", self.ask("a", 400, source="zh")["error"])
        self.assertEqual(self.ask(" the cat", target="en"), {"translatedText": " the cat", "confidence": 1})

    def test_a_pair_without_a_model_goes_through_a_third_language(self):
        self.train(train_src="tgt", train_tgt="src", save_model="back")
        self.serve(model=["back_checkpoint.safetensors", "m"], src_lang=["fr", "en"], tgt_lang=["de", "fr"])
        self.assertEqual(
            self.call("/languages"),
            [
                {"code": "de", "name": "German", "targets": []},
                {"code": "en", "name": "English", "targets": ["de", "fr"]},
                {"code": "fr", "name": "French", "targets": ["de"]},
            ],
        )
        french = self.expected(["the cat sees a dog ."])
        expected = self.expected(french, model="back_checkpoint.safetensors")
        self.assertEqual([self.ask("the cat sees a dog .", target="de")["translatedText"]], expected)
        self.assertIn("goes through fr", self.ask("a", 400, target="de", terms={"a": "b"})["error"])
        answer = self.ask(french[0], source="auto", target="de")
        self.assertEqual(answer["detectedLanguage"], {"confidence": 100, "language": "fr"})
        self.assertEqual([answer["translatedText"]], expected)

    def test_another_language_is_not_taken_for_the_models(self):
        self.serve()
        french = self.lines("tgt")[0]
        self.assertEqual([one["language"] for one in self.call("/detect", {"q": french})], ["fr", "en"])
        for text, reason in ((french, "in French"), ("Ein Mann fährt Fahrrad.", "in none of")):
            answer = self.ask(text, source="auto")
            self.assertEqual(answer["translatedText"], text)
            self.assertIn(reason, answer["warnings"][0])
        self.assertEqual(
            self.ask("THE <b>CAT</b>", source="auto")["detectedLanguage"], {"confidence": 100, "language": "en"}
        )

        mixed = self.ask([french, "the cat sees"], source="auto")
        self.assertEqual(mixed["translatedText"], [french, *self.expected(["the cat sees"])])
        self.assertEqual([one["language"] for one in mixed["detectedLanguage"]], ["fr", "en"])

    def test_the_server_describes_itself(self):
        self.serve()
        self.assertEqual(self.call("/spec")["info"]["title"], "LibreTranslate")
        self.assertLessEqual({"supportedFilesFormat", "frontendTimeout"}, set(self.call("/frontend/settings")))
        self.call("/translate_file", "", 403)


class OpenNmt(ServerTest):
    def test_the_answer_is_by_sentence_or_by_rank(self):
        body = [{"src": "the  cat", "withAttn": True}, {"src": ""}, {"src": "a dog sees"}]
        self.serve(n_best=2)
        first, empty, last = by_sentence = self.call("/translator/translate", body)
        (line,) = self.translate_to_json("a dog sees", model="m", n_best=2, max_sent_length=12)
        for rank, (entry, hypothesis) in enumerate(zip(last, line["hypotheses"], strict=True), 1):
            self.assertAlmostEqual(entry.pop("pred_score"), hypothesis["score"], delta=1e-5)
            self.assertEqual(entry.pop("confidence"), hypothesis["confidence"])
            self.assertEqual(entry, {"src": "a dog sees", "tgt": hypothesis["text"], "n_best": rank})
        self.assertEqual([entry["tgt"] for entry in empty], [""])
        self.assertEqual(first[0]["src_tokens"], ["the", "cat"])
        self.assertEqual([len(row) for row in first[0]["attn"]], [2] * len(first[0]["tgt_tokens"]))
        self.assertIn("id must be one of 1", self.call("/translator/translate", [{"src": "a", "id": 2}], 400)["error"])

        self.serve(n_best=2, opennmt_py=True, model_ids=100)
        self.assertEqual([(one["model_id"], one["models"]) for one in self.call("/translator/models")], [(100, ["m"])])
        body[0]["id"] = 100
        by_rank = self.call("/translator/translate", body)
        self.assertEqual(
            [[entry["tgt"] for entry in rank] for rank in by_rank],
            [[one[k]["tgt"] for one in by_sentence] for k in (0, -1)],
        )

    def test_feats_label_each_token(self):
        self.add_labels("src", lambda _: "news")
        self.train(max_steps=2, encoder_type="pdbrnn")
        self.serve(model="m_checkpoint.safetensors")
        ((entry,),) = self.call("/translator/translate", [{"src": "the cat", "feats": ["", "news"]}])
        self.assertEqual(entry["src"], "the￨news cat￨news")
        self.assertIn("has no label", self.call("/translator/translate", [{"src": "the cat"}], 400)["error"])
        languages = {"source": "src", "target": "tgt"}
        self.assertIn("word features", self.ask("a￨news", 400, format="html", **languages)["error"])
        self.assertIn("one line", self.ask("a￨news\ncat￨news", 400, **languages)["error"])
        self.assertEqual(self.ask("a￨news\n", **languages), self.ask("a￨news", **languages))


class Guards(ServerTest):
    def test_bad_requests_get_their_status_and_a_reason(self):
        self.serve(log_level="DEBUG")
        for body in ('{"q": ', "[1]", '{"q": 1e999}', '{"q":' + "[" * 9999, b'{"q": "\xff"}', "{}"):
            self.assertIn("error", self.call("/translate", body, 400))
        for parameters in (
            {"q": 1},
            {"q": [None]},
            {"format": "pdf"},
            {"terms": {"a": ""}},
            {"alternatives": "x"},
            {"source": 7},
        ):
            self.assertIn("error", self.ask(**{"q": "a"} | parameters, status=400))
        for body in ({}, [1], [{"src": 1}], [{"src": "a", "feats": "x"}], [{"src": "a", "id": "1"}]):
            self.assertIn("error", self.call("/translator/translate", body, 400))
        self.call("/translate?source=en&target=fr&q=%ff%00+cat", "")
        self.call("/translate", status=405)
        self.call("/translate", method="OPTIONS", status=204)
        self.call("/%1b[2J%0aforged", status=404)
        self.ask("secret", 400, target="\x1b[2J\nforged")
        self.assertNotRegex(self.log.read_text() + self.call("/metrics"), "forged|secret")
        self.assertEqual(self.metric('nmt_serve_requests_total{route="other",status="404"}'), 1)
        self.assertEqual(self.call("/health"), {"status": "ok"})

    def test_what_is_past_a_limit_gets_413(self):
        self.serve(max_body_bytes=9000, max_text_chars=2100)
        self.ask("é" * 1000)
        self.assertIn("limit of 2,100 characters", self.ask(["a" * 2000, "b" * 101], 413)["error"])
        self.assertIn("2,200 characters", self.ask("a\n" * 100, 413, terms={"a": "x" * 20})["error"])
        self.assertIn("200 bytes", self.ask("a", 413, terms={"a": "x" * 201})["error"])
        self.assertIn("limit of 1,000 texts", self.ask([""] * 1001, 413)["error"])
        long = [{"src": "a " * 1001, "withAttn": True}]
        self.assertIn("limit of 1000 for attention", self.call("/translator/translate", long, 413)["error"])
        for body in (b"x" * 9001, b"x" * 8_000_000, iter([b"x" * 5000] * 2)):
            self.assertIn("9,000 bytes", self.call("/translate", body, 413)["error"])
        client = self.connect(b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
        self.assertIn(b" 413 ", client.recv(100), "it does not wait for the body")

    def test_a_key_is_needed_to_translate(self):
        self.write("keys", "\nfirst\r\nsecond\n")
        self.serve(api_key_file="keys")
        for key in (None, "", "firs", "firstfirst", ["first"]):
            self.ask("a", 403, api_key=key)
        self.ask("a", api_key="second")
        self.call("/detect", {"q": "a"}, 403)
        self.call("/translator/translate", [], 403)
        self.call("/translator/translate", [], Authorization="Bearer first")
        self.assertTrue(self.call("/frontend/settings")["keyRequired"])

    def test_a_saved_configuration_leaves_a_file_its_own_precision(self):
        self.execute(command("nmt-export", model="m", output="small", precision="int8"))
        self.serve(model="small", save_config="server.yaml")
        self.serve(model=None, config="server.yaml")
        self.assertRegex(self.log.read_text(), "Back end: CPU .*int8")

    def test_a_bad_start_says_why(self):
        self.serve()
        self.write("empty", "\n")
        for message, status, options in (
            (f"cannot listen on 127.0.0.1, port {self.port}", 1, {"port": self.port}),
            ("has no key", 1, {"api_key_file": "empty"}),
            ("one value for each -model", 2, {"src_lang": ["en", "de"]}),
            ("cannot read gone", 1, {"model": "gone"}),
        ):
            self.assertIn(
                message, self.execute(command("nmt-serve", **{"model": "m", "port": 0} | options), status).stderr
            )


class Load(ServerTest):
    def occupy(self):
        """Sends a request that takes the server a good while, and returns once that is being translated."""
        before = self.metric("process_cpu_seconds_total")
        connection = self.send("/translate", LANGUAGES | {"q": ["a"] * BUSY_TEXTS})
        self.wait_until(lambda: self.metric("process_cpu_seconds_total") > before + 0.1)
        return connection

    def test_slow_clients_hold_up_nobody(self):
        self.serve()
        for _ in range(100):
            self.connect(b"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n{")
            self.connect(b"GET /hea")
        self.send("/translate", LANGUAGES | {"q": "gone"}).close()
        connection = self.send("/translate", LANGUAGES | {"q": "the cat"})
        connection.sock.settimeout(20)  # The idle connections would last longer than this.
        self.assertEqual([self.receive(connection)["translatedText"]], self.expected(["the cat"]))

    def test_waiting_requests_share_a_batch_fill_the_queue_and_outlast_sigterm(self):
        lines = self.lines("src")[:8]
        expected = self.expected(lines, batch_size=1, **SLOW)
        for ends in (False, True):
            self.serve(max_queue=8, **SLOW)
            first = self.occupy()
            waiting = [self.send("/translate", LANGUAGES | {"q": line}) for line in lines]
            self.wait_until(lambda: self.metric("nmt_serve_queued_requests") == 8)
            self.ask("one more", 429)
            if ends:
                self.server.terminate()
                self.wait_until(self.refuses_connections)
            self.assertEqual(len(self.receive(first)["translatedText"]), BUSY_TEXTS)
            self.assertEqual([self.receive(connection)["translatedText"] for connection in waiting], expected)
            if not ends:
                self.assertEqual(
                    [self.metric(f"nmt_serve_{name}_total") for name in ("batches", "batched_requests")], [2, 9]
                )

    def test_a_later_signal_ends_it_at_once(self):
        self.serve(**SLOW | {"min_sent_length": 10000, "max_sent_length": 10000})
        connection = self.occupy()
        self.wait_until(lambda: self.server.terminate() or self.server.poll() is not None)
        self.assertRaises(ConnectionError, connection.getresponse)

    def refuses_connections(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) != 0


class SeveralLanguages(ServerTest):
    def test_every_pair_of_one_model_is_offered_on_both_routes(self):
        files = {"train_src": ["src", "src", "tgt"], "train_tgt": ["tgt", "src", "src"]}
        self.train(save_model="all", src_lang=["en", "en", "fr"], tgt_lang=["fr", "la", "en"], optim="adam", **files)
        self.serve(model=["all", "m"])
        offered = {one["code"]: one["targets"] for one in self.call("/languages")}
        self.assertEqual(offered, {"en": ["fr", "la"], "fr": ["en", "la"], "la": []})
        self.assertEqual([one["model_id"] for one in self.call("/translator/models")], [1, 2])
        for target in ("fr", "la"):
            (line,) = self.translate_to_json("the cat", model="all", tgt_lang=target, max_sent_length=12)
            best, answer = line["hypotheses"][0], self.ask("the cat", target=target)
            self.assertEqual((answer["translatedText"], answer["confidence"]), (best["text"], best["confidence"]))
            ((entry,),) = self.call("/translator/translate", [{"src": "the cat", "tgt_lang": target}])
            self.assertAlmostEqual(entry["pred_score"], best["score"], 5)
        self.assertIn("one of en, fr, la", self.call("/translator/translate", [{"src": "the cat"}], 400)["error"])
        self.call("/translator/translate", [{"src": "the cat", "id": 2}])

    def test_a_word_lists_entries_end_only_at_line_ends(self):
        self.write("list", "ab\ta b c\nst. ba\tb a c\n" * 20)
        self.train(train_src=None, train_tgt=None, train_tsv="list", word_list=True, save_model="words")
        self.serve(model="words", src_lang="en", tgt_lang="fr")
        apart = self.expected(["St. Ba", "ab"], model="words", split_sentences=None)
        self.assertEqual(self.ask("St. Ba\nab")["translatedText"], "\n".join(apart))
