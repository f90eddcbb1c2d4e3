"""Fit the home's learned reader, and write its weights into the package. README.md says more."""

import argparse
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import nn

from examples import Maker
from fullcount.kinds.home import network
from fullcount.language import pack

WIDTH, HIDDEN, WHOLE = 48, 112, 160
MOST_FEATURES, BATCH, EPOCHS = 70_000, 256, 6
# The share of spans that are fitted without their spelling, so that a new word gets its role from
# its neighbours; and without the pack's cues, so that the spelling is learned too.
UNSPELT, UNCUED = 0.12, 0.04


def arrays(code):
    """One language's examples, flat."""
    made = list(Maker(code).examples())
    parts = [part for one in made for span in one.keys for part in span]
    return {
        "keys": np.array([key for part in parts for key in part], np.uint32),
        "sizes": np.array([len(part) for part in parts], np.int32),
        "lengths": np.array([len(one.keys) for one in made], np.int32),
        "roles": np.array([role for one in made for role in one.roles]),
        "starts": np.array([start for one in made for start in one.starts], np.int64),
        "verbs": np.array([[v in one.verbs for v in network.VERBS] for one in made]),
        "sorts": np.array([[s in one.sorts for s in network.SORTS] for one in made]),
    }


class Network(nn.Module):
    """As kinds/home/network.py runs it, from the spans' summed vectors on."""

    def __init__(self):
        super().__init__()
        self.layer0 = nn.Linear(3 * WIDTH, HIDDEN)
        self.layer1, self.layer2 = nn.Linear(3 * HIDDEN, HIDDEN), nn.Linear(3 * HIDDEN, HIDDEN)
        self.context, self.whole = nn.Linear(HIDDEN, HIDDEN), nn.Linear(HIDDEN, WHOLE)
        self.verbs = nn.Linear(WHOLE, len(network.VERBS))
        self.sorts = nn.Linear(WHOLE, len(network.SORTS))
        self.roles, self.starts = nn.Linear(HIDDEN, len(network.ROLES)), nn.Linear(HIDDEN, 2)

    def forward(self, spans):
        hidden = nn.functional.dropout(spans, 0.1)
        for layer, reach in enumerate(network.REACHES):
            padded = nn.functional.pad(hidden, (0, 0, reach, reach))
            wide = torch.cat([padded[:, : -2 * reach], hidden, padded[:, 2 * reach :]], -1)
            found = getattr(self, f"layer{layer}")(wide)
            if layer == len(network.REACHES) - 1:
                found = found + self.context(hidden.amax(1))[:, None]
            hidden = found.relu() + (hidden if layer else 0)
        whole = nn.functional.dropout(self.whole(hidden.amax(1)).relu(), 0.1)
        return self.verbs(whole), self.sorts(whole), self.roles(hidden), self.starts(hidden)


def ranges(starts, sizes):
    return np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


def any_of(scores, right, smoothing=0.002):
    """The loss where any of several answers will do, smoothed so that doubt stays measurable."""
    logs = scores.log_softmax(-1)
    return -logs.masked_fill(~right, -1e4).logsumexp(-1).mean() - smoothing * logs.mean()


class Vectors:
    """One for each common feature, fitted by Adagrad with one rate for a whole vector."""

    def __init__(self, data, chance):
        keys, counts = np.unique(data["keys"], return_counts=True)
        self.keys = np.sort(keys[np.argsort(-counts, kind="stable")[:MOST_FEATURES]])
        self.values = torch.randn(len(self.keys), WIDTH) * 0.05
        self._squares, self._chance = torch.full((len(self.keys), 1), 1e-7), chance
        self._rows = np.searchsorted(self.keys, data["keys"]).clip(max=len(self.keys) - 1)
        self._is_known, self._sizes = self.keys[self._rows] == data["keys"], data["sizes"]
        self._starts = np.cumsum(self._sizes) - self._sizes

    def summed(self, spans):
        """A span has two parts: its spelling, and what is known about it."""
        parts, draws = (
            np.stack([2 * spans, 2 * spans + 1], 1).ravel(),
            self._chance.random(len(spans)),
        )
        sizes, is_kept = (
            self._sizes[parts],
            np.stack([draws > UNSPELT, draws < 1 - UNCUED], 1).ravel(),
        )
        each = ranges(self._starts[parts], sizes)
        shares = np.repeat(is_kept / np.sqrt(sizes.clip(1)), sizes) * self._is_known[each]
        used, rows = np.unique(self._rows[each], return_inverse=True)
        self._used = torch.from_numpy(used)
        self._taken = self.values[self._used].requires_grad_()
        offsets = torch.from_numpy((np.cumsum(sizes) - sizes)[::2].astype(np.int64))
        weights = torch.from_numpy(shares.astype(np.float32))
        return nn.functional.embedding_bag(
            torch.from_numpy(rows), self._taken, offsets, mode="sum", per_sample_weights=weights
        )

    def step(self, rate):
        self._squares[self._used] += self._taken.grad.square().mean(1, keepdim=True)
        self.values[self._used] -= rate * self._taken.grad / self._squares[self._used].sqrt()


def loss_of(model, vectors, data, batch, spans):
    def right(name, places):
        return torch.from_numpy(data[name][places])

    verbs, sorts, roles, starts = model(vectors.summed(spans).view(len(batch), -1, WIDTH))
    of_spans = any_of(roles.flatten(0, 1), right("roles", spans), 0.0005)
    of_spans += nn.functional.cross_entropy(starts.flatten(0, 1), right("starts", spans))
    of_clause = any_of(verbs, right("verbs", batch)) + 0.5 * any_of(sorts, right("sorts", batch))
    return of_clause + 0.4 * of_spans * len(spans) / len(batch)


def fit(data, epochs):
    torch.manual_seed(0)
    chance, lengths = np.random.default_rng(0), data["lengths"]
    model, vectors, first_spans = Network(), Vectors(data, chance), np.cumsum(lengths) - lengths
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    for epoch in range(epochs):
        # A batch has sentences of one length, and so needs no padding.
        alike = [chance.permutation(np.flatnonzero(lengths == n)) for n in np.unique(lengths)]
        batches = [b for some in alike for b in np.array_split(some, -(-len(some) // BATCH))]
        total = 0.0
        for step, at in enumerate(chance.permutation(len(batches))):
            batch, left = batches[at], 1 - (epoch + step / len(batches)) / epochs
            loss = loss_of(model, vectors, data, batch, ranges(first_spans[batch], lengths[batch]))
            optimiser.param_groups[0]["lr"] = 0.003 * min(1.3 * left, 1)
            optimiser.zero_grad()
            (loss * min(2 * len(batch) / BATCH, 1)).backward()
            optimiser.step()
            vectors.step(0.15 * min(1.3 * left, 1))
            total += loss.item() * len(batch)
        print(f"epoch {epoch + 1}: loss {total / len(lengths):.3f}", flush=True)
    return model, vectors


def save(model, vectors):
    """The vectors in 8 bits, and the rest in 16."""
    values = vectors.values.numpy()
    scales = np.abs(values).max(1) / 127
    dense = {
        name: one.detach().numpy().T.astype(np.float16) for name, one in model.named_parameters()
    }
    rounded = np.round(values / scales[:, None]).astype(np.int8)
    np.savez_compressed(network.FILE, keys=vectors.keys, vectors=rounded, scales=scales, **dense)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps each language's examples")
    parser.add_argument("--languages", nargs="+", default=list(pack.having("home.toml")))
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    options = parser.parse_args()
    paths = {code: options.keep and options.keep / f"{code}.pickle" for code in options.languages}
    found = {code: pickle.loads(p.read_bytes()) for code, p in paths.items() if p and p.exists()}
    missing = [code for code in paths if code not in found]
    with ProcessPoolExecutor() as pool:
        for code, made in zip(missing, pool.map(arrays, missing), strict=True):
            found[code] = made
            if paths[code]:
                paths[code].write_bytes(pickle.dumps(made))
    data = {
        name: np.concatenate([found[code][name] for code in paths])
        for name in found[options.languages[0]]
    }
    print(f"{len(data['lengths']):,} sentences", flush=True)
    save(*fit(data, options.epochs))


if __name__ == "__main__":
    main()
