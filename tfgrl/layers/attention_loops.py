"""The loops behind `attend_fused`.

TensorFlow's CSR kernel takes one weight per edge, so it needs four products for each head and an
array per edge for each step of the softmax. These loops take all heads in one visit to an edge.
"""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from llvmlite import ir

# Each thread needs a gradient buffer of its own, so their number is capped.
_THREADS = min(os.cpu_count() or 1, 8)
_EDGES_PER_THREAD = 5_000
_AHEAD = 6
_compile = numba.njit(nogil=True, cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
_pool = ThreadPoolExecutor(_THREADS)


def forward(*inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted means, and the logarithm of each softmax's denominator."""
    starts, *_, x, target_scores, _ = inputs
    outputs = np.empty_like(x), np.empty_like(target_scores)
    _in_parts(_loops(*x.shape[1:])[0], _bounds(starts), lambda part: (*inputs, *outputs))
    return outputs


def backward(*inputs: np.ndarray) -> tuple[np.ndarray, ...]:
    """The gradients of the edge weights, `x`, the target scores and the source scores."""
    starts, _, _, _, weights, x, scores, *_ = inputs
    bounds = _bounds(starts)
    for_weights, for_targets = np.zeros_like(weights), np.zeros_like(scores)
    for_x, for_sources = ([np.zeros(a.shape, a.dtype) for _ in bounds[1:]] for a in (x, scores))
    _in_parts(
        _loops(*x.shape[1:])[1],
        bounds,
        lambda part: (*inputs, for_weights, for_x[part], for_targets, for_sources[part]),
    )
    for first, *others in for_x, for_sources:
        for other in others:
            first += other
    return for_weights, for_x[0], for_targets, for_sources[0]


def _bounds(starts: np.ndarray) -> np.ndarray:
    """Ranges of targets with equally many edges."""
    parts = min(_THREADS, starts[-1] // _EDGES_PER_THREAD + 1)
    return np.searchsorted(starts, np.linspace(0, starts[-1], parts + 1))


def _in_parts(loop: Any, bounds: np.ndarray, arguments: Callable[[int], tuple[Any, ...]]) -> None:
    def run(part: int) -> None:
        flat = (array.reshape(-1) for array in arguments(part))
        loop(bounds[part], bounds[part + 1], *flat)

    others = _pool.map(run, range(1, len(bounds) - 1))
    run(0)
    list(others)


def _prefetch_code(typing_context: Any, array: Any, index: Any) -> Any:
    """Starts loading `array[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(8).as_pointer())
        arguments = [address, *(ir.IntType(32)(flag) for flag in (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in arguments])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), arguments)

    return numba.void(array, index), generate


_prefetch: Any = numba.extending.intrinsic(_prefetch_code)


@functools.cache
def _loops(heads: int, units: int) -> tuple[Any, Any]:
    """Both loops, on flat arrays. Known sizes let the compiler use vector instructions."""
    width = heads * units
    at = np.uint64  # An unsigned index needs no check for counting from the end.

    @_compile
    def forward_loop(
        first: int, last: int, starts: Any, sources: Any, mask: Any, slopes: Any, weights: Any,
        x: Any, target_scores: Any, source_scores: Any, out: Any, log_totals: Any,
    ) -> None:  # fmt: skip
        slope, sums = slopes[0], np.empty(width, x.dtype)
        largest, totals, shares = (
            np.empty(heads, x.dtype),
            np.empty(heads, x.dtype),
            np.empty(heads, x.dtype),
        )
        for i in range(first, last):
            largest[:], totals[:], sums[:] = -np.inf, 0, 0
            for edge in range(starts[i], starts[i + 1]):
                if weights[edge] > 0:
                    for h in range(heads):
                        largest[h] = max(largest[h], source_scores[at(sources[edge] * heads + h)])
            for h in range(heads):
                score = target_scores[at(i * heads + h)] + largest[h]
                largest[h] = max(score, slope * score)
            for edge in range(starts[i], starts[i + 1]):
                j, ahead = sources[edge], sources[min(edge + _AHEAD, len(sources) - 1)]
                _prefetch(source_scores, ahead * heads)
                for column in range(0, width + 15, 16):
                    _prefetch(x, ahead * width + column)
                if weights[edge] == 0:
                    continue
                for h in range(heads):
                    score = target_scores[at(i * heads + h)] + source_scores[at(j * heads + h)]
                    share = weights[edge] * math.exp(max(score, slope * score) - largest[h])
                    totals[h] += share
                    shares[h] = share * mask[at(edge * heads + h)] if mask.size else share
                for h in range(heads):
                    share = shares[h]
                    for u in range(units):
                        sums[h * units + u] += share * x[at(j * width + h * units + u)]
            for h in range(heads):
                log_totals[at(i * heads + h)] = largest[h] + math.log(totals[h])
                for u in range(units):
                    out[at(i * width + h * units + u)] = sums[h * units + u] / totals[h]

    @_compile
    def backward_loop(
        first: int, last: int, starts: Any, sources: Any, mask: Any, slopes: Any, weights: Any,
        x: Any, target_scores: Any, source_scores: Any, out: Any, log_totals: Any, upstream: Any,
        for_weights: Any, for_x: Any, for_targets: Any, for_sources: Any,
    ) -> None:  # fmt: skip
        slope, zero = slopes[0], x.dtype.type(0)
        g, baselines, alphas = (
            np.empty(width, x.dtype),
            np.empty(heads, x.dtype),
            np.empty(heads, x.dtype),
        )
        for i in range(first, last):
            baselines[:], reached = 0, False
            for column in range(width):
                g[column] = upstream[at(i * width + column)]
                baselines[column // units] += g[column] * out[at(i * width + column)]
                reached |= g[column] != 0
            for edge in range(starts[i], starts[i + 1] if reached else 0):
                j, ahead = sources[edge], sources[min(edge + _AHEAD, len(sources) - 1)]
                _prefetch(source_scores, ahead * heads)
                _prefetch(for_sources, ahead * heads)
                for column in range(0, width + 15, 16):
                    _prefetch(x, ahead * width + column)
                    _prefetch(for_x, ahead * width + column)
                if weights[edge] == 0:
                    continue
                for h in range(heads):
                    score = target_scores[at(i * heads + h)] + source_scores[at(j * heads + h)]
                    logit = max(score, slope * score) - log_totals[at(i * heads + h)]
                    alphas[h] = weights[edge] * math.exp(logit)
                for_weight = zero
                for h in range(heads):
                    kept = alphas[h] * mask[at(edge * heads + h)] if mask.size else alphas[h]
                    agreement, row = zero, j * width + h * units
                    for u in range(units):
                        agreement += g[h * units + u] * x[at(row + u)]
                    for u in range(units):
                        for_x[at(row + u)] += kept * g[h * units + u]
                    for_logit = kept * agreement - alphas[h] * baselines[h]
                    for_weight += for_logit
                    score = target_scores[at(i * heads + h)] + source_scores[at(j * heads + h)]
                    for_score = for_logit if score > 0 else slope * for_logit
                    for_targets[at(i * heads + h)] += for_score
                    for_sources[at(j * heads + h)] += for_score
                for_weights[edge] = for_weight / weights[edge]

    return forward_loop, backward_loop
