import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfgrl.graph import SPLITS, Labels, draw_splits


def sizes(splits):
    return [len(splits[name]) for name in SPLITS]


@given(st.lists(st.none() | st.integers(0, 5), min_size=1, max_size=80), st.integers(0, 9))
def test_labelled_nodes_are_divided_and_every_class_is_spread(classes, seed):
    labels = Labels.classes(classes)
    splits = draw_splits(labels, seed=seed)
    assert sorted(np.concatenate(list(splits.values()))) == list(np.flatnonzero(labels.known))
    for label in set(classes) - {None}:
        counts = [sum(classes[row] == label for row in splits[name]) for name in SPLITS]
        total = classes.count(label)
        assert [count > 0 for count in counts] == [True, total > 1, total > 2]
        assert all(abs(count - 0.2 * total) <= 1 for count in counts[1:])


def test_shares_are_honoured():
    labels = Labels.classes(np.arange(100) % 2)
    assert sizes(draw_splits(labels)) == [60, 20, 20]
    assert sizes(draw_splits(labels, validation=0.1, test=0)) == [90, 10, 0]
    assert sizes(draw_splits(Labels.regression(np.linspace(0, 1, 100)))) == [60, 20, 20]


def test_seed_decides_the_split():
    labels = Labels.classes(np.arange(100) % 2)
    first, again, other = (draw_splits(labels, seed=seed)["test"].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_only_the_given_rows_are_divided():
    splits = draw_splits(Labels.classes(np.arange(100) % 2), among=np.arange(50, 60))
    assert sorted(np.concatenate(list(splits.values()))) == list(range(50, 60))


def test_a_rare_label_among_several_is_in_every_split():
    indicators = np.zeros((200, 2))
    indicators[:150, 0] = indicators[:3, 1] = 1
    for rows in draw_splits(Labels.multilabel(indicators)).values():
        assert indicators[rows, 1].sum() == 1
