"""The model of docs/internals/model.md in PyTorch. It imports nothing of nmt, so tools can use it without a build."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

BOS, EOS = 2, 3

State = list[list[Tensor]]  # [layers][an LSTM's cell and output, or a GRU's output], each [sentences, units]
Tokens = Sequence[Sequence[int]]  # [tokens][the word's id, then each feature's label]


@dataclass(frozen=True)
class Architecture:
    """Each side has a size for its words and then for each feature. The other fields are nmt-train's flags."""

    source_sizes: Sequence[int]
    target_sizes: Sequence[int]
    src_word_vec_size: Sequence[int] = (500,)
    tgt_word_vec_size: Sequence[int] = (500,)
    rnn_size: int = 500
    enc_layers: int = 2
    dec_layers: int = 2
    rnn_type: str = "LSTM"
    encoder_type: str = "rnn"
    brnn_merge: str = "sum"
    pdbrnn_reduction: int = 2
    pdbrnn_merge: str = "concat"
    bridge: str = "copy"
    residual: bool = False
    input_feed: bool = True
    global_attention: str = "general"
    share_decoder_embeddings: bool = False
    feat_merge: str = "concat"
    time_shift_feature: bool = True
    dropout: float = 0.3
    dropout_type: str = "naive"
    dropout_input: bool = False
    fix_word_vecs_enc: bool = False
    fix_word_vecs_dec: bool = False

    @property
    def state_parts(self) -> int:
        return 2 if self.rnn_type == "LSTM" else 1


class Batch(NamedTuple):
    source: Tensor  # [steps, sentences, 1 + features]
    lengths: Tensor  # [sentences] The sources' lengths stay on the CPU, where PyTorch's packing wants them.
    read: Tensor  # [steps, sentences, 1 + features] The decoder reads these.
    real: Tensor  # [tokens] These flat positions of `read` are not padding.
    predicted: Tensor  # [tokens, 1 + features] The decoder should predict these there.

    def to(self, device: torch.device | str) -> "Batch":
        return Batch(*(part if part is self.lengths else part.to(device) for part in self))


def make_batch(sources: Sequence[Tokens], targets: Sequence[Tokens], architecture: Architecture) -> Batch:
    width = len(architecture.target_sizes)
    framed = [torch.tensor([[BOS] * width, *target, [EOS] * width]) for target in targets]
    if architecture.time_shift_feature:
        framed = [torch.cat([tokens[:, :1], tokens[:, 1:].roll(1, 0)], 1) for tokens in framed]
    real = pad_sequence([torch.ones(len(tokens) - 1) for tokens in framed]).flatten().nonzero()[:, 0]
    padded = pad_sequence(framed)
    source = pad_sequence([torch.tensor(tokens) for tokens in sources])
    return Batch(source, torch.tensor([len(one) for one in sources]), padded[:-1], real, padded[1:].flatten(0, 1)[real])


class Masks:
    """Draws the dropout of one pass. A site has the number that nmt gives it, so a subclass can draw nmt's masks."""

    OUTPUT, FED_OUTPUT, REVERSE, RECURRENT = 0, 500, 1000, 2000

    def __init__(self, rate: float, is_variational: bool) -> None:
        self.rate, self.is_variational = rate, is_variational and rate > 0
        self._kept: dict[int, Tensor] = {}

    def __call__(self, x: Tensor, site: int, step: int | None = None) -> Tensor:
        """`x` is one step's [sentences, units], or without a step, all steps' [steps, sentences, units]."""
        if not self.is_variational or site == self.OUTPUT:
            return nn.functional.dropout(x, self.rate)
        if site not in self._kept:
            self._kept[site] = nn.functional.dropout(x.new_ones(x.shape[-2:]), self.rate)
        return x * self._kept[site]


def _cell(weights: Sequence[Tensor], x: Tensor, state: list[Tensor], masked: Tensor) -> list[Tensor]:
    """Take one step in which W_hh reads a masked output, for which PyTorch's own cells have no place."""
    p, q = nn.functional.linear(x, weights[0], weights[2]), nn.functional.linear(masked, weights[1], weights[3])
    if len(state) == 1:
        r, u, _ = (p + q).sigmoid().chunk(3, 1)
        return [(1 - u) * (p.chunk(3, 1)[2] + r * q.chunk(3, 1)[2]).tanh() + u * state[0]]
    i, f, g, o = (p + q).chunk(4, 1)
    c = f.sigmoid() * state[0] + i.sigmoid() * g.tanh()
    return [c, o.sigmoid() * c.tanh()]


class _Reader(nn.Module):
    """Holds the vectors of one side's words and labels."""

    def __init__(self, architecture: Architecture, sizes: Sequence[int], widths: Sequence[int], fixed: bool) -> None:
        super().__init__()
        self.architecture = architecture
        self.embedding = nn.Embedding(sizes[0], widths[0]).requires_grad_(not fixed)
        self.feature_embeddings = nn.ModuleList(map(nn.Embedding, sizes[1:], widths[1:]))
        self.width = sum(widths[: 2 if architecture.feat_merge == "sum" else len(sizes)])

    def embed(self, tokens: Tensor) -> Tensor:
        words = self.embedding(tokens[..., 0])
        labels = [table(tokens[..., 1 + j]) for j, table in enumerate(self.feature_embeddings)]
        if not labels:
            return words
        return torch.cat([words, *([sum(labels)] if self.architecture.feat_merge == "sum" else labels)], -1)


class Encoder(_Reader):
    def __init__(self, a: Architecture) -> None:
        super().__init__(a, a.source_sizes, a.src_word_vec_size, a.fix_word_vecs_enc)
        self.concatenates = a.encoder_type == "gnmt" or (a.encoder_type != "rnn" and a.brnn_merge == "concat")
        self.rnn = self._make_stack()
        self.rnn_reverse = self._make_stack() if a.encoder_type == "brnn" else None

    def _make_stack(self) -> nn.ModuleList:
        a, width, layers = self.architecture, self.width, nn.ModuleList()
        for layer in range(a.enc_layers):
            both_ways = a.encoder_type in ("dbrnn", "pdbrnn") or (a.encoder_type == "gnmt" and layer == 0)
            units = a.rnn_size // (2 if self.concatenates and (both_ways or a.encoder_type == "brnn") else 1)
            layers.append(getattr(nn, a.rnn_type)(width, units, bidirectional=both_ways))
            width = a.rnn_size if both_ways else units
            width *= a.pdbrnn_reduction if a.encoder_type == "pdbrnn" and a.pdbrnn_merge == "concat" else 1
        return layers

    def _merge(self, parts: Sequence[Tensor]) -> Tensor:
        if len(parts) == 1:
            return parts[0]
        return torch.cat(list(parts), -1) if self.concatenates else parts[0] + parts[1]

    def _shorten(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Groups count from each sentence's end, and zeros fill the first."""
        size = self.architecture.pdbrnn_reduction
        groups = -(-lengths // size)
        places = (torch.arange(int(groups.max()) * size)[:, None] - (-lengths % size)).to(x.device)
        spread = _at_steps(x, places.clamp(0, len(x) - 1)) * (places >= 0)[..., None]
        grouped = spread.unflatten(0, (-1, size)).transpose(1, 2)
        return grouped.sum(2) if self.architecture.pdbrnn_merge == "sum" else grouped.flatten(2), groups

    def _read(
        self, rnn: nn.RNNBase, x: Tensor, lengths: Tensor, masks: Masks, site: int
    ) -> tuple[Tensor, list[Tensor]]:
        if masks.is_variational:
            ways = [self._read_in_steps(rnn, way, x, lengths, masks, site) for way in range(1 + rnn.bidirectional)]
            outputs, finals = zip(*ways, strict=True)
            return self._merge(outputs), [self._merge(parts) for parts in zip(*finals, strict=True)]
        is_ragged = bool(lengths.min() < len(x))
        output, final = rnn(pack_padded_sequence(x, lengths, enforce_sorted=False) if is_ragged else x)
        output = pad_packed_sequence(output)[0] if is_ragged else output
        parts = final[::-1] if isinstance(final, tuple) else [final]
        return self._merge(output.split(rnn.hidden_size, 2)), [self._merge(part.unbind()) for part in parts]

    def _read_in_steps(
        self, rnn: nn.RNNBase, way: int, x: Tensor, lengths: Tensor, masks: Masks, site: int
    ) -> tuple[Tensor, list[Tensor]]:
        states = [[x.new_zeros(x.shape[1], rnn.hidden_size)] * self.architecture.state_parts]
        for step, row in enumerate(_reversed(x, lengths) if way else x):
            masked = masks(states[-1][-1], site + masks.REVERSE * way + masks.RECURRENT, step)
            states.append(_cell(rnn.all_weights[way], row, states[-1], masked))
        parts = [torch.stack(part) for part in zip(*states[1:], strict=True)]
        finals = [_at_steps(part, lengths[None] - 1)[0] for part in parts]
        return _reversed(parts[-1], lengths) if way else parts[-1], finals

    def _stack(self, x: Tensor, lengths: Tensor, masks: Masks, is_reverse: bool) -> tuple[Tensor, Tensor, State]:
        a, state = self.architecture, []
        for layer, rnn in enumerate(self.rnn_reverse if is_reverse and self.rnn_reverse else self.rnn):
            site = 2 * layer + 1 + masks.REVERSE * is_reverse
            if layer > 0 and a.encoder_type == "pdbrnn":
                x, lengths = self._shorten(x, lengths)
            if layer > 0 or a.dropout_input:
                x = masks(x, site)
            output, final = self._read(rnn, _reversed(x, lengths) if is_reverse else x, lengths, masks, site)
            output = _reversed(output, lengths) if is_reverse else output
            residual = layer > 0 if a.encoder_type == "gnmt" else a.residual
            x = output + x if residual and layer + 1 < a.enc_layers and x.shape == output.shape else output
            state.append(final)
        return x, lengths, state

    def forward(self, source: Tensor, lengths: Tensor, masks: Masks) -> tuple[Tensor, Tensor, State]:
        """Return the outputs [positions, sentences, units], each sentence's positions, and the final state."""
        x = self.embed(source)
        ahead, positions, first = self._stack(x, lengths, masks, is_reverse=False)
        if self.rnn_reverse is None:
            return ahead, positions, first
        back, _, second = self._stack(x, lengths, masks, is_reverse=True)
        state = [[self._merge(pair) for pair in zip(*layer, strict=True)] for layer in zip(first, second, strict=True)]
        return self._merge([ahead, back]), positions, state


def _at_steps(x: Tensor, steps: Tensor) -> Tensor:
    """Return x[steps[t, s], s] for each t and each sentence s."""
    return x[steps.to(x.device), torch.arange(x.shape[1], device=x.device)]


def _reversed(x: Tensor, lengths: Tensor) -> Tensor:
    return _at_steps(x, (lengths - 1 - torch.arange(len(x))[:, None]).clamp(min=0))


class Decoder(_Reader):
    def __init__(self, a: Architecture) -> None:
        super().__init__(a, a.target_sizes, a.tgt_word_vec_size, a.fix_word_vecs_dec)
        size, is_concat = a.rnn_size, a.global_attention == "concat"
        widths = [self.width + size * a.input_feed] + [size] * (a.dec_layers - 1)
        self.cells = nn.ModuleList(getattr(nn, f"{a.rnn_type}Cell")(width, size) for width in widths)
        if a.global_attention != "dot":
            self.attention_query = nn.Linear(size * (1 + is_concat), size, bias=False)
        if is_concat:
            self.attention_score = nn.Linear(size, 1, bias=False)
        self.attention_out = nn.Linear(2 * size, size, bias=False)

    def _keys(self, values: Tensor) -> Tensor:
        """Return all of the scores that does not depend on the step."""
        if self.architecture.global_attention == "dot":
            return values
        query = self.attention_query.weight
        return values @ (query if self.architecture.global_attention == "general" else query.chunk(2, 1)[1].T)

    def _attend(self, hidden: Tensor, keys: Tensor, values: Tensor, padding: Tensor | None) -> Tensor:
        if self.architecture.global_attention == "concat":
            query = hidden @ self.attention_query.weight.chunk(2, 1)[0].T
            scores = self.attention_score((keys + query[:, None]).tanh()).mT
        else:
            scores = hidden[:, None] @ keys.mT
        weights = (scores if padding is None else scores.masked_fill(padding, -torch.inf)).softmax(2)
        return self.attention_out(torch.cat([(weights @ values)[:, 0], hidden], 1)).tanh()

    def _step(self, layer: int, x: Tensor, state: list[Tensor], masks: Masks, step: int) -> list[Tensor]:
        cell = self.cells[layer]
        if masks.is_variational:
            masked = masks(state[-1], 2 * layer + 2 + masks.RECURRENT, step)
            return _cell(list(cell.parameters()), x, state, masked)
        return list(cell(x, (state[1], state[0]))[::-1]) if len(state) == 2 else [cell(x, state[0])]

    def forward(self, read: Tensor, memory: Tensor, positions: Tensor, state: State, masks: Masks) -> Tensor:
        """Return the outputs [steps, sentences, units]."""
        a, values = self.architecture, memory.transpose(0, 1).contiguous()
        keys, is_padding = self._keys(values), torch.arange(len(memory)) >= positions[:, None, None]
        padding = is_padding.to(memory.device) if is_padding.any() else None
        # Under autocast the encoder ends in another type than the cells take.
        state = [[part.to(self.embedding.weight.dtype) for part in layer] for layer in state]
        outputs = [torch.zeros_like(state[0][0])]
        for step, vector in enumerate(self.embed(read)):
            parts = [(vector, 2), (outputs[-1], masks.FED_OUTPUT)][: 1 + a.input_feed]
            x = torch.cat([masks(part, site, step) if a.dropout_input else part for part, site in parts], 1)
            for layer in range(a.dec_layers):
                state[layer] = self._step(layer, x, state[layer], masks, step)
                hidden = state[layer][-1]
                if layer + 1 < a.dec_layers:
                    x = masks(hidden + x if a.residual and x.shape == hidden.shape else hidden, 2 * layer + 4, step)
            outputs.append(masks(self._attend(hidden, keys, values, padding), masks.OUTPUT, step))
        return torch.stack(outputs[1:])


class Generator(nn.Linear):
    def __init__(self, a: Architecture) -> None:
        super().__init__(a.rnn_size, a.target_sizes[0])
        self.features = nn.ModuleList(nn.Linear(a.rnn_size, labels) for labels in a.target_sizes[1:])


class Network(nn.Module):
    """One encoder with its decoder."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        a = self.architecture = architecture
        self.encoder, self.decoder, self.generator = Encoder(a), Decoder(a), Generator(a)
        if a.bridge.startswith("dense"):
            state_size = a.state_parts * a.rnn_size
            self.bridge = nn.Linear(a.enc_layers * state_size, a.dec_layers * state_size, bias=False)
        if a.share_decoder_embeddings:
            self.generator.weight = self.decoder.embedding.weight

    def tensors(self) -> dict[str, nn.Parameter]:
        """Return the parameters by their names in a checkpoint, in which a stack of layers is named as one nn.LSTM."""
        layer = re.compile(r"(encoder\.rnn\w*)\.(\d+)\.(\w+_l)0")
        return {layer.sub(r"\1.\3\2", name): parameter for name, parameter in self.named_parameters()}

    def _first_state(self, final: State) -> State:
        a = self.architecture
        if a.bridge == "copy":
            return final
        if a.bridge == "none":
            return [[torch.zeros_like(final[0][0])] * a.state_parts] * a.dec_layers
        joined = self.bridge(torch.cat([part for layer in final for part in layer], 1))
        joined = joined.tanh() if a.bridge == "dense_nonlinear" else joined
        return [list(layer.chunk(a.state_parts, 1)) for layer in joined.chunk(a.dec_layers, 1)]

    def logits(self, batch: Batch, masks: Masks | None = None) -> list[Tensor]:
        """Return those of the words and then of each feature's labels, with a row for each of the real tokens."""
        a = self.architecture
        masks = masks or Masks(a.dropout if self.training else 0, a.dropout_type == "variational")
        memory, positions, final = self.encoder(batch.source, batch.lengths, masks)
        outputs = self.decoder(batch.read, memory, positions, self._first_state(final), masks)
        real = outputs.flatten(0, 1).index_select(0, batch.real)
        return [head(real) for head in (self.generator, *self.generator.features)]

    def forward(self, batch: Batch, label_smoothing: float = 0, masks: Masks | None = None) -> Tensor:
        """Return the loss that nmt trains on, which is the mean over the sentences of their tokens' cross-entropies."""
        losses = [
            nn.functional.cross_entropy(logits, wanted, reduction="sum", label_smoothing=0 if j else label_smoothing)
            for j, (logits, wanted) in enumerate(zip(self.logits(batch, masks), batch.predicted.T, strict=True))
        ]
        return sum(losses[1:], losses[0]) / len(batch.lengths)


def sentence_scores(networks: Sequence[Network], batch: Batch) -> Tensor:
    """Return the log-probability of each sentence's words. An ensemble takes the mean of its members' probabilities."""
    tokens = torch.stack(
        [one.logits(batch)[0].log_softmax(1).gather(1, batch.predicted[:, :1])[:, 0] for one in networks]
    )
    mixed = tokens.logsumexp(0) - tokens.new_tensor(len(networks)).log()
    return mixed.new_zeros(len(batch.lengths)).index_add(0, batch.real % len(batch.lengths), mixed)
