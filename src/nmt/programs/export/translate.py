"""Translate the sentences of standard input, one on each line, with the model in this file's folder.

It needs: pip install onnxruntime sentencepiece
"""

import argparse
import json
import math
import sys
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import sentencepiece

UNKNOWN, BOS, EOS = 1, 2, 3
SPACE = "\u2581"
MOST_TOKENS = 1000


class Side:
    """Turns one language's text into ids, and back."""

    def __init__(self, description: dict[str, Any], subword_model: Path) -> None:
        self.kind, self.symbols = description["tokens"], description.get("symbols", [])
        self.vocabulary: list[str] = description["vocabulary"]
        self.ids = {token: index for index, token in enumerate(self.vocabulary) if index > EOS}
        if self.kind == "subwords":
            self.subwords = sentencepiece.SentencePieceProcessor(model_proto=subword_model.read_bytes())

    def spell(self, piece: str) -> list[int]:
        """Return the fewest ids that spell a piece, since a vocabulary has only the pieces that its corpus used."""
        best: dict[int, list[int]] = {len(piece): []}
        for start in reversed(range(len(piece))):
            ways = [[self.ids[piece[start:end]], *rest] for end, rest in best.items() if piece[start:end] in self.ids]
            if ways:
                best[start] = min(ways, key=len)
        return best.get(0, [UNKNOWN])

    def encode(self, text: str) -> list[int]:
        words = unicodedata.normalize("NFC", text).split()
        if self.kind == "words":
            return [self.ids.get(word, UNKNOWN) for word in words]
        if self.kind == "subwords":
            pieces = self.subwords.encode(" ".join(words), out_type=str)
            return [index for piece in pieces for index in self.spell(piece)]
        tokens: list[str] = []
        for word in words:
            letters = SPACE * bool(tokens) + unicodedata.normalize("NFD", word)
            tokens += [SPACE + word] if word in self.symbols else letters
        return [self.ids.get(token, self.ids.get(token.swapcase(), UNKNOWN)) for token in tokens]

    def decode(self, ids: list[int]) -> str:
        tokens = [self.vocabulary[index] for index in ids]
        if self.kind == "words":
            return " ".join(tokens)
        text = self.subwords.decode_pieces(tokens) if self.kind == "subwords" else "".join(tokens).replace(SPACE, " ")
        return " ".join((unicodedata.normalize("NFC", text) if self.kind == "letters" else text).split())


def repeating(words: list[int], n: int) -> list[int]:
    """Return the words that would complete a run of n for the second time."""
    return [words[end] for end in range(n - 1, len(words)) if words[end - n + 1 : end] == words[len(words) - n + 1 :]]


class Translator:
    def __init__(self, folder: Path, language: str = "") -> None:
        model = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        searches = model["searches"]
        if language not in searches and len(searches) + ("" not in searches) > 1:
            raise ValueError(f"name one of the model's target languages: {', '.join(filter(None, searches))}")
        self.search, self.never_written = searches.get(language) or searches[""], model["never_written"]
        self.source, self.target = (Side(model[side], folder / f"{side}.spm") for side in ("source", "target"))
        self.encoder, self.decoder = (
            onnxruntime.InferenceSession(str(folder / name), providers=["CPUExecutionProvider"])
            for name in ("encoder.onnx", "decoder.onnx")
        )

    def beam_search(self, source: list[int]) -> list[int]:
        search = self.search
        memory, state = self.encoder.run(None, {"source": np.array(source, np.int64)})
        longest = search["max_sent_length"]
        if search["max_length_ratio"] > 0:
            longest = min(longest, math.ceil(search["max_length_ratio"] * len(source)) + search["length_allowance"])
        live: list[list[int]] = [[]]
        scores, best, best_score = np.zeros(1), live[0], -math.inf
        for length in range(longest + 1):
            words = np.array([hypothesis[-1] if hypothesis else BOS for hypothesis in live], np.int64)
            log_probs, state = self.decoder.run(None, {"words": words, "state": state, "memory": memory})
            totals = scores[:, None] + log_probs
            totals[:, self.never_written] = -math.inf
            # Ending costs one nat for each token that the translation still lacks.
            totals[:, EOS] -= max(search["length_ratio"] * len(source) - length, 0) if length > 0 else math.inf
            for row, hypothesis in enumerate(live if search["block_ngram_repeat"] else []):
                totals[row, repeating(hypothesis, search["block_ngram_repeat"])] = -math.inf
            if length == longest:
                return live[totals[:, EOS].argmax()] if totals[:, EOS].max() > best_score else best

            width = min(search["beam_size"], totals.size)
            rows, chosen = np.divmod(np.argpartition(totals, -width, axis=None)[-width:], totals.shape[1])
            for row in rows[chosen == EOS]:
                if totals[row, EOS] > best_score:
                    best, best_score = live[row], totals[row, EOS]
            # Scores only fall, so a hypothesis that is behind a finished one could never win.
            goes_on = (chosen != EOS) & (totals[rows, chosen] > best_score)
            rows, chosen = rows[goes_on], chosen[goes_on]
            if len(rows) == 0:
                break
            live = [[*live[row], int(word)] for row, word in zip(rows, chosen, strict=True)]
            scores, state = totals[rows, chosen], state[rows]
        return best

    def translate(self, sentence: str) -> str:
        source = self.source.encode(sentence)
        if len(source) > MOST_TOKENS:
            raise ValueError(f"it has over {MOST_TOKENS} tokens. Give each sentence a line of its own")
        return self.target.decode(self.beam_search(source + self.search["tags"])) if source else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-tgt_lang", "--tgt_lang", default="", help="the target language, if the model has several")
    try:
        translator = Translator(Path(__file__).parent, parser.parse_args().tgt_lang)
    except ValueError as error:
        parser.error(str(error))
    # The streams are read and written as bytes, since Windows would not take them for UTF-8.
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            sys.stdout.buffer.write(translator.translate(line.decode("utf-8-sig")).encode() + b"\n")
        except ValueError as error:
            sys.exit(f"translate.py: line {number}: {error}")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
