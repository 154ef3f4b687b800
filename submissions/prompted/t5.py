"""T5's own arithmetic, rearranged for short replies to long messages. Only the rounding differs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import torch
from torch.nn.functional import linear, pad, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from prompted.network import LONGEST_REPLY, Ask, Ended, Network, Written
from reference.speed.products import ROW_STEP, Product

R = TypeVar("R")
_BATCH_TOKENS = 16_384
_SLOPE = 2 * (2 / torch.pi) ** 0.5


class T5(Network):
    """Encodes each message alone, and decodes many at once, since a step's cost is reading the weights."""

    def __init__(self, module: Any, end: int | None, bf16: bool = False) -> None:
        """`bf16` is for the encoder's products on a CPU. The residual stream and the decoder stay in fp32."""
        super().__init__(module, end)
        self._kind, self._row_step = (torch.bfloat16, ROW_STEP) if bf16 else (torch.float32, 1)
        self._blocks: list[Callable[[torch.Tensor, torch.Tensor], None]] = [
            _Bf16Block(block).add_to if bf16 else partial(_add_block, block) for block in module.encoder.block
        ]

    def likelihoods(self, asks: Sequence[Ask], options: Sequence[list[int]]) -> list[torch.Tensor]:
        if any(ask.start for ask in asks) or any(len(option) > 1 for option in options):
            return super().likelihoods(asks, options)
        head = self.module.lm_head.weight[[token for (token,) in options]]
        return self._in_batches(asks, lambda _, states: list(linear(states, head).cpu()))

    def write(self, asks: Sequence[Ask], ended: Ended) -> list[Written]:
        return self._in_batches(asks, partial(self._go_on, ended))

    def _in_batches(
        self, asks: Sequence[Ask], finish: Callable[["_Decoder", torch.Tensor], list[R]]
    ) -> list[R]:
        """`finish` gets a batch's decoder and its output, once it has read the replies' start."""
        results: dict[int, R] = {}
        for batch in _batches(asks):
            decoder = _Decoder(self.module, list(self.each(self._encode, [asks[at].message for at in batch])))
            for token in self.opening + asks[batch[0]].start:
                states = decoder.step([token] * len(batch))
            results.update(zip(batch, finish(decoder, states), strict=True))
        return [results[at] for at in range(len(asks))]

    def _encode(self, message: list[int]) -> torch.Tensor:
        stack, length = self.module.encoder, len(message)
        rows = length + -length % self._row_step
        states = pad(stack.embed_tokens(self.row(message)[0]), (0, 0, 0, rows - length))
        bias = _bias(stack, 1 - rows, rows).to(self._kind).unfold(1, rows, 1).flip(1)[None].contiguous()
        bias[..., length:] = -torch.inf
        for add_to in self._blocks:
            add_to(states, bias)
        encoded: torch.Tensor = stack.final_layer_norm(states[:length])
        return encoded

    def _go_on(self, ended: Ended, decoder: "_Decoder", states: torch.Tensor) -> list[Written]:
        replies: list[list[int]] = [[] for _ in states]
        likelihoods, going = [0.0] * len(replies), list(range(len(replies)))
        for _ in range(LONGEST_REPLY):
            best, kept = self.module.lm_head(states).log_softmax(dim=1).max(dim=1), []
            for row, (likelihood, token) in enumerate(zip(*(part.tolist() for part in best), strict=True)):
                likelihoods[going[row]] += likelihood
                if token not in self.ends:
                    replies[going[row]].append(token)
                    kept += [] if ended(replies[going[row]]) else [row]
            if not (going := [going[row] for row in kept]):
                break
            decoder.keep(kept)
            states = decoder.step([replies[at][-1] for at in going])
        return [Written(reply, likelihoods[at], at not in going) for at, reply in enumerate(replies)]


def _add_block(block: Any, states: torch.Tensor, bias: torch.Tensor) -> None:
    """With the checkpoint's own matrices, since a large model has no room for a copy."""
    attending, feeding = block.layer
    attention = attending.SelfAttention
    queries, keys, values = (
        p.transpose(0, 1)[None] for p in _project(attention, attending.layer_norm(states))
    )
    attended = scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)
    states.addmm_(attended[0].transpose(0, 1).flatten(1), attention.o.weight.T)
    _feed(feeding, states)


class _Bf16Block:
    def __init__(self, block: Any) -> None:
        attending, feeding = block.layer
        attention, dense = attending.SelfAttention, feeding.DenseReluDense
        product = partial(Product, torch.bfloat16)
        self._heads, self._norms = attention.n_heads, (attending.layer_norm, feeding.layer_norm)
        self._project, self._mix = product(attention.q, attention.k, attention.v), product(attention.o)
        self._widen, self._narrow = product(getattr(dense, "wi_0", None) or dense.wi), product(dense.wo)
        self._gate = product(dense.wi_1) if hasattr(dense, "wi_1") else None
        self._act = None if type(dense.act).__name__ == "NewGELUActivation" else dense.act

    def add_to(self, states: torch.Tensor, bias: torch.Tensor) -> None:
        projected = self._project(self._norms[0](states)).unflatten(1, (3, self._heads, -1))
        queries, keys, values = projected.permute(1, 2, 0, 3)[:, None]
        attended = scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)
        states += self._mix(attended[0].transpose(0, 1).flatten(1))
        normed = self._norms[1](states).bfloat16()
        wide = self._act(self._widen(normed)) if self._act else self._widen(normed, gelu="tanh")
        states += self._narrow(wide.mul_(self._gate(normed)) if self._gate else wide)


class _Decoder:
    def __init__(self, module: Any, encoded: list[torch.Tensor]) -> None:
        self._stack, config = module.decoder, module.config
        self._scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1.0
        self._read = pad_sequence(encoded, batch_first=True)
        zeros = [states.new_zeros(len(states)) for states in encoded]
        self._mask = pad_sequence(zeros, batch_first=True, padding_value=-torch.inf)[:, None]
        nothing = self._read.new_zeros(2, len(encoded), config.num_heads, 0, config.d_kv)
        self._past = [nothing] * len(self._stack.block)
        """Each layer's keys and values for the replies so far."""

    def keep(self, rows: list[int]) -> None:
        if len(rows) < len(self._read):
            self._read, self._mask = self._read[rows], self._mask[rows]
            self._past = [past[:, rows] for past in self._past]

    def step(self, tokens: list[int]) -> torch.Tensor:
        states = self._stack.embed_tokens(torch.tensor(tokens, device=self._read.device))
        bias = _bias(self._stack, -self._past[0].shape[3], 1)[:, None]
        for at, block in enumerate(self._stack.block):
            attending, crossing, feeding = block.layer
            queries, *new = _project(attending.SelfAttention, attending.layer_norm(states))
            keys, values = self._past[at] = torch.cat(
                [self._past[at], torch.stack(new)[:, :, :, None]], dim=3
            )
            attended = (queries[:, :, None] @ keys.mT + bias).softmax(dim=-1) @ values
            states += attending.SelfAttention.o(attended.flatten(1))
            states += self._cross(crossing.EncDecAttention, crossing.layer_norm(states))
            _feed(feeding, states)
        output: torch.Tensor = self._stack.final_layer_norm(states) * self._scale
        return output

    def _cross(self, attention: Any, states: torch.Tensor) -> Any:
        """The keys' and values' matrices are applied to the one query, not to every token of the message."""
        to_keys, to_values = (
            part.weight.unflatten(0, (attention.n_heads, -1)) for part in (attention.k, attention.v)
        )
        queries = attention.q(states).unflatten(1, (attention.n_heads, -1)).transpose(0, 1) @ to_keys
        weights = (queries.transpose(0, 1) @ self._read.mT + self._mask).softmax(dim=-1)
        attended = (weights @ self._read).transpose(0, 1) @ to_values.mT
        return attention.o(attended.transpose(0, 1).flatten(1))


def _batches(asks: Sequence[Ask]) -> Iterator[list[int]]:
    """The indexes of asks that have one start and like lengths."""
    order = sorted(range(len(asks)), key=lambda at: (asks[at].start, -len(asks[at].message)))
    for _, same in groupby(order, key=lambda at: asks[at].start):
        left = list(same)
        while left:
            size = max(_BATCH_TOKENS // len(asks[left[0]].message), 1)
            yield left[:size]
            del left[:size]


def _bias(stack: Any, first: int, end: int) -> Any:
    """By head, for each distance in that range from a query to a key."""
    attention = stack.block[0].layer[0].SelfAttention
    buckets = attention._relative_position_bucket(
        torch.arange(first, end, device=attention.q.weight.device),
        not stack.is_decoder,
        attention.relative_attention_num_buckets,
        attention.relative_attention_max_distance,
    )
    return attention.relative_attention_bias(buckets).T.contiguous()


def _project(attention: Any, states: torch.Tensor) -> list[torch.Tensor]:
    """Queries, keys and values, each by row and then by head."""
    parts = attention.q, attention.k, attention.v
    return [part(states).unflatten(1, (attention.n_heads, -1)) for part in parts]


def _gelu(x: torch.Tensor) -> torch.Tensor:
    """The tanh form, by tanh(z) = 2 sigmoid(2z) - 1: twice as fast as torch's on a CPU."""
    return (x * x).mul_(0.044715 * _SLOPE).add_(_SLOPE).mul_(x).sigmoid_().mul_(x)


def _feed(layer: Any, states: torch.Tensor) -> None:
    dense, normed = layer.DenseReluDense, layer.layer_norm(states)
    act = _gelu if type(dense.act).__name__ == "NewGELUActivation" else dense.act
    wide = act(dense.wi(normed)) if hasattr(dense, "wi") else act(dense.wi_0(normed)).mul_(dense.wi_1(normed))
    states.addmm_(wide, dense.wo.weight.T)
