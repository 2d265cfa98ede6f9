"""The GPU benchmark's measurements of the training step. Each prints a table."""

import multiprocessing
import time
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import print_table
from benchmarks.gpu.trials import BATCH, PAPER, Trials, one_variant, steady_rate
from benchmarks.peers.compiled_gpu_step import CompiledPeer
from wordbreed.lm.gpu import check, streams
from wordbreed.lm.model.settings import TrainSettings
from wordbreed.lm.torch_engine import TorchEngine

BATCHES = (16_384, 65_536, BATCH, 524_288)
# Batch, whether it sorts, and the compiler's mode. The last are dropped if time runs short.
PEERS = [
    (BATCH, False, "default"),
    (BATCH, True, "default"),
    (16_384, False, "default"),
    (BATCH, False, "max-autotune-no-cudagraphs"),
]
SECONDS_FOR_PEERS = 300
VARIANTS = 4


class Steps:
    def __init__(self, text: list[str], scratch: Path, tiny: bool) -> None:
        self.text, self.scratch, self.tiny = text, scratch, tiny
        self.batches = BATCHES[:1] if self.tiny else BATCHES
        self.ours = cache(lambda batch: steady_rate(self.trials.at_paper_shape(batch)))

    @cached_property
    def trials(self) -> Trials:
        return Trials.prepare(self.text, self.scratch / "corpus", self.tiny)

    def speed(self) -> None:
        """The whole loop at the paper's shape, with 16 negatives."""
        trials, started = self.trials, time.perf_counter()
        trials.at_paper_shape(BATCHES[0])
        print(f"Starting, with the check and any compiling: {time.perf_counter() - started:.1f} s.")
        errors = check.errors(PAPER, TrainSettings(), self.trials.device)
        print(f"Largest difference from the reference: {max(errors.values()):.2%}.\n")
        print_table(["Batch", "Windows/s"], [[batch, f"{self.ours(batch):,.0f}"] for batch in self.batches])

    def kernels(self) -> None:
        """Where the GPU's time goes."""
        trainer = self.trials.at_paper_shape(BATCH, 20_000_000)
        calls = trainer.run()
        next(calls)
        with torch.profiler.profile() as profile:
            steps = sum(map(len, calls))
        kind = torch.autograd.DeviceType.CPU if self.tiny else torch.autograd.DeviceType.CUDA
        times = [
            (each.device_time_total, each.key) for each in profile.key_averages() if each.device_type == kind
        ]
        rows = [[name[:50], f"{total / steps:.1f}"] for total, name in sorted(times, reverse=True)[:10]]
        print_table(["Kernel", "Microseconds a step"], rows)

    def peer(self) -> None:
        """The peer is handed its batches; ours are read and drawn in its time."""
        rows, best, deadline = [], 0.0, time.monotonic() + SECONDS_FOR_PEERS
        for batch, sort, mode in PEERS[:2] if self.tiny else PEERS:
            row = [batch, "sorting" if sort else "atomic", mode]
            if time.monotonic() > deadline:
                rows.append([*row, "no time left", "", ""])
                continue
            try:
                rate, error = self._peer(batch, sort, mode)
            except Exception as failure:
                rows.append([*row, f"failed: {failure!r:.200}", "", ""])
                continue
            best = max(best, rate)
            rows.append([*row, f"{rate:,.0f}", f"{self.ours(batch) / rate:.2f}", f"{error:.1%}"])
        print_table(["Batch", "Row sums", "Mode", "Windows/s", "Ours ÷ this", "From the reference"], rows)
        print(f"\nOur best ÷ its best: {max(map(self.ours, self.batches)) / best:.2f}.")

    def _peer(self, batch: int, sort: bool, mode: str) -> tuple[float, float]:
        """Its windows a second, and how far its first step is from the reference's."""
        trainer, device, steps = (
            self.trials.at_paper_shape(batch),
            self.trials.device,
            2 if self.tiny else 10,
        )
        batch, size = trainer.settings.batch, self.trials.corpus.sizes[-1]
        block, random = trainer.blocks.get(0, size), np.random.default_rng(0)
        words = block.windows(0, steps, batch, PAPER.window), block.negatives(0, steps, batch // 32, 16)
        start = check.trial_weights(PAPER, random)
        rows = np.arange(size) % len(start.table)
        start = replace(start, table=start.table[rows], squares=start.squares[rows])

        peer = CompiledPeer(
            start, device, sort=sort, **{"backend": "aot_eager"} if self.tiny else {"mode": mode}
        )
        rates = np.float32([[0.5, 0.003, 0.003, 0.1]])
        inputs = [each[0].clone() for each in words]
        step = partial(peer.step, *inputs, torch.tensor(rates[0], device=device))
        step()
        reference = TorchEngine(start, TrainSettings(), device)
        reference.train(*(each[:1].cpu().numpy() for each in words), rates)
        error = check.move_errors(start, peer, reference)["vectors"]

        step = step if self.tiny else streams.record(step, peer.table.device)
        for repeats in (1, 1 if self.tiny else 20):  # the first warms up
            started = time.perf_counter()
            for windows, negatives in list(zip(*words, strict=True)) * repeats:
                inputs[0].copy_(windows)
                inputs[1].copy_(negatives)
                step()
            peer.squares[0].item()
        return repeats * steps * batch / (time.perf_counter() - started), error

    def sharing(self) -> None:
        """Variants in processes of their own, as Ray runs them."""
        context, count = multiprocessing.get_context("spawn"), 2 if self.tiny else VARIANTS
        with context.Manager() as manager, context.Pool(count) as pool:
            start_together = manager.Barrier(count)  # it lasts only while this process refers to it
            work = pool.starmap_async(one_variant, [(self.trials, start_together)] * count, 1)
            rates, memory = zip(*work.get(90), strict=True)
        together, alone = count * min(rates), self.ours(BATCH)
        print_table(
            ["Variants", "Windows/s together", "÷ one alone", "MB of tensors each"],
            [[count, f"{together:,.0f}", f"{together / alone:.2f}", max(memory) >> 20]],
        )
