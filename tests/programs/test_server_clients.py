"""Clients that others wrote for LibreTranslate, pointed at nmt-serve on loopback."""

from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from server import ServerTest


class Clients(ServerTest):
    def test_libretranslatepy_and_deep_translator(self):
        self.write("keys", "key")
        self.serve(api_key_file="keys")
        text = "the cat sees a dog . a red apple falls ."
        (expected,) = self.expected([text])

        client = LibreTranslateAPI(self.url, "key")
        self.assertEqual(client.translate(text, "en", "fr"), expected)
        self.assertEqual(client.detect(text)[0]["language"], "en")
        self.assertEqual([language["code"] for language in client.languages()], ["en", "fr"])
        other = LibreTranslator(source="en", target="fr", api_key="key", custom_url=self.url)
        self.assertEqual(other.translate(text), expected)
