import keras
import numpy as np
import pytest
import tensorflow as tf

from tfgrl import InputError
from tfgrl.training import Training, train


class Scripted:
    """Raises one weight by the learning rate each epoch, and replays validation figures."""

    def __init__(self, losses, scores):
        self.model = keras.Model()
        self.weight = self.model.add_weight((), "zeros")
        self.epoch = tf.Variable(-1)
        self.data = tf.constant(list(zip(losses, scores, strict=True)), tf.float32)

    def loss(self, data):
        return -tf.convert_to_tensor(self.weight)

    def validate(self, data):
        return tf.unstack(data[self.epoch.assign_add(1)], 2)

    def run(self, **options):
        training = Training(len(self.data), optimizer="sgd", learning_rate=1, **options)
        return train(self.model, self, training)


@pytest.mark.parametrize("monitor, best", [("score", 3), ("loss", 4), ("last", 5)])
def test_the_best_epoch_is_restored(monitor, best):
    objective = Scripted([9, 8, 8, 7, 1, 2], [1, 5, 2, 5, 4, 0])
    history = objective.run(monitor=monitor)
    assert (history.best_epoch, float(objective.weight)) == (best, best + 1)
    assert history.validation_score.tolist() == [1, 5, 2, 5, 4, 0]


def test_patience_counts_epochs_without_any_record():
    history = Scripted([5, 5, 4, 5, 5, 5, 5, 5, 0], [1, 1, 1, 1, 2, 1, 1, 1, 9]).run(patience=2)
    assert (len(history.loss), history.best_epoch) == (7, 4)


def test_the_rate_falls_by_one_percent_steps():
    objective = Scripted([0] * 6, [0] * 6)
    objective.run(monitor="last", decay_every=2)
    assert float(objective.weight) == pytest.approx(2 * (1 + 0.99 + 0.98))


def test_a_diverged_epoch_is_never_kept():
    assert Scripted([1, np.nan], [1, 9]).run().best_epoch == 0
    with pytest.raises(InputError, match="diverged"):
        Scripted([np.nan] * 3, [1] * 3).run()
