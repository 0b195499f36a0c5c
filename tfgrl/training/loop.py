"""The one training loop: many epochs per call into TensorFlow, with early stopping inside."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import keras
import numpy as np
import tensorflow as tf

from tfgrl import checks
from tfgrl.errors import InputError
from tfgrl.linalg.reuse import fix

OPTIMIZERS = {"adam": keras.optimizers.Adam, "sgd": keras.optimizers.SGD}


@dataclass(frozen=True)
class Training:
    """How to train.

    Attributes:
        epochs: The most epochs to run.
        patience: Stop after this many in which neither validation score nor loss set a record.
        monitor: Keep the epoch with the best validation `score` (on a tie, the lower loss), with
            the lowest validation `loss`, or the `last` one.
        optimizer: `adam` or `sgd`.
        learning_rate: The initial step size.
        decay_every: If not 0, the rate falls by 1% of its initial value after so many epochs.
    """

    epochs: int = 1000
    patience: int = 100
    monitor: str = "score"
    optimizer: str = "adam"
    learning_rate: float = 0.01
    decay_every: int = 0

    def __post_init__(self) -> None:
        checks.count("epochs", self.epochs)
        checks.count("patience", self.patience)
        checks.choice("monitor", self.monitor, ("score", "loss", "last"))
        checks.choice("optimizer", self.optimizer, OPTIMIZERS)
        checks.number("learning_rate", self.learning_rate)
        checks.count("decay_every", self.decay_every, 0)


class Objective(Protocol):
    """What the loop minimises and monitors. It passes `data` back to both methods."""

    data: Any

    def loss(self, data: Any) -> tf.Tensor:
        """The training loss, penalties included."""

    def validate(self, data: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """The validation loss, and a score for which higher is better."""


class History(NamedTuple):
    """One value per epoch, and the epoch (from 0) whose weights were kept."""

    loss: np.ndarray
    validation_loss: np.ndarray
    validation_score: np.ndarray
    best_epoch: int


class _State(NamedTuple):
    epoch: Any = 0
    last_record: Any = 0
    top_score: Any = -np.inf
    lowest_loss: Any = np.inf
    kept_epoch: Any = -1
    kept_loss: Any = np.inf


def train(
    model: keras.Model,
    objective: Objective,
    training: Training,
    progress: Callable[[int], object] = lambda epochs: None,
) -> History:
    """Trains `model`, leaves it at its best epoch, and tells `progress` the epochs done so far."""
    kept = [tf.Variable(weight.value) for weight in model.weights]
    advance = _epochs_function(model, objective, training, kept)
    # Passed one by one, the parts of a sparse tensor keep their static shapes.
    tensors = tf.nest.flatten(objective.data, expand_composites=True)
    state, curves, stride = tf.nest.map_structure(tf.constant, _State()), [], 4
    executor = _repeatable_executor(advance.get_concrete_function(tensors, state, state.epoch))
    if executor:  # The trace depends on the executor.
        advance = _epochs_function(model, objective, training, kept)
    while int(state.epoch) < min(training.epochs, int(state.last_record) + training.patience + 1):
        start = time.perf_counter()
        until = tf.minimum(state.epoch + stride, training.epochs)
        with tf.experimental.function_executor_type(executor):
            state, curve = advance(tensors, state, until)
        curves.append(curve.numpy())
        progress(int(state.epoch))
        # Returning about once a second allows progress and Ctrl-C. It does not affect the result.
        stride *= 2 if time.perf_counter() - start < 0.5 else 1
    if state.kept_epoch < 0:
        raise InputError("training diverged: lower Training.learning_rate, or scale the features")
    for weight, value in zip(model.weights, kept, strict=True):
        weight.assign(value)
    loss, validation_loss, score = np.concatenate(curves).T
    return History(loss, validation_loss, score, int(state.kept_epoch))


def _repeatable_executor(traced: Any) -> str | None:
    """Runs ops one after another if the order in which they end could change a result.

    TensorFlow starts a sum of several gradients from whichever buffer is free first.
    """
    bodies = (function.node_def for function in traced.graph.as_graph_def().library.function)
    racy = any(node.op == "AddN" and node.attr["N"].i > 2 for body in bodies for node in body)
    return "SINGLE_THREADED_EXECUTOR" if racy else None


def _epochs_function(
    model: keras.Model, objective: Objective, training: Training, kept: list[tf.Variable]
) -> Any:
    weights = model.trainable_weights
    optimizer = OPTIMIZERS[training.optimizer](float(training.learning_rate))
    optimizer.build(weights)

    def keep() -> None:
        for copy, weight in zip(kept, model.weights, strict=True):
            copy.assign(weight.value)

    def epoch(data: Any, state: _State, curve: tf.Tensor) -> tuple[_State, tf.Tensor]:
        if training.decay_every:
            share = 1 - 0.01 * tf.cast(state.epoch // training.decay_every, tf.float32)
            optimizer.learning_rate.assign(training.learning_rate * tf.maximum(share, 0.01))
        with tf.GradientTape() as tape:
            training_loss = objective.loss(data)
        optimizer.apply(tape.gradient(training_loss, weights), weights)
        loss, score = objective.validate(data)
        finite, top, lowest = tf.math.is_finite(loss), state.top_score, state.lowest_loss
        wins = {
            "score": (score > top) | (tf.equal(score, top) & (loss < state.kept_loss)),
            "loss": loss < lowest,
            "last": True,
        }
        best = finite & wins[training.monitor]
        tf.cond(best, keep, lambda: None)
        new_top, new_lowest = finite & (score > top), loss < lowest
        state = _State(
            epoch=state.epoch + 1,
            last_record=tf.where(new_top | new_lowest, state.epoch, state.last_record),
            top_score=tf.where(new_top, score, top),
            lowest_loss=tf.where(new_lowest, loss, lowest),
            kept_epoch=tf.where(best, state.epoch, state.kept_epoch),
            kept_loss=tf.where(best, loss, state.kept_loss),
        )
        return state, tf.concat([curve, [[training_loss, loss, score]]], 0)

    @tf.function(autograph=False)
    def advance(
        tensors: list[tf.Tensor], state: _State, until: tf.Tensor
    ) -> tuple[_State, tf.Tensor]:
        data = tf.nest.pack_sequence_as(objective.data, fix(tensors), expand_composites=True)
        return tf.while_loop(
            lambda state, _: (
                state.epoch < tf.minimum(until, state.last_record + training.patience + 1)
            ),
            lambda state, curve: epoch(data, state, curve),
            (state, tf.zeros((0, 3))),
            (_State(*[tf.TensorShape([])] * len(state)), tf.TensorShape([None, 3])),
            parallel_iterations=1,
        )

    return advance
