"""The server's page as a browser runs it."""

import html
import json
import re

from server import ServerTest
from support import browse

# It fills in the form as a user would, and leaves what it finds in the title.
USER = """<script>
const until = async (holds) => { while (!holds()) await new Promise((go) => setTimeout(go, 20)); };
const get = (id) => document.getElementById(id);
const submit = async () => {
  document.querySelector("button").click();
  await until(() => get("status").textContent !== "Translating");
  return [get("target").value, get("status").textContent];
};
(async () => {
  await until(() => !get("key-label").hidden);
  get("source").value = TEXT;
  get("html").checked = true;
  const refused = await submit();
  get("key").value = "key";
  const [translation] = await submit();
  const images = document.images.length;
  document.title = JSON.stringify({ pair: get("pair").textContent, refused, translation, images });
})();
</script>"""


class Page(ServerTest):
    def test_a_translation_stays_text(self):
        self.write("keys", "key")
        self.serve(api_key_file="keys", allow_origin="null")  # A copy of the page is opened from a file.
        text = 'the cat </textarea><img src="data:," onerror="document.body.remove()"> sees a dog .'
        script = USER.replace("TEXT", json.dumps(text).replace("<", "\\u003c"))
        self.write("page.html", self.call("/").replace("<head>", f'<head><base href="{self.url}">') + script)
        shown = self.execute(browse(self.folder / "page.html", "--virtual-time-budget=60000")).stdout
        found = json.loads(html.unescape(re.search("<title>(.*?)</title>", shown)[1]))
        self.assertEqual((found["pair"], found["images"]), ("English to French", 0))
        self.assertIn("needs a valid API key", found["refused"][1])
        self.assertEqual([found["translation"]], self.expected([text], protect=True))
        self.assertIn("<img", found["translation"])
