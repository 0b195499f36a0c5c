"""Prints the mean and spread of presets' test accuracy, as `tfgrl classify --runs` gives them."""

import numpy as np
from absl import app, flags

import tfgrl
from tfgrl_experiments.presets import configure

PRESETS = flags.DEFINE_list("presets", "gcn,mixhop,ngcn,gat,gcnii,sgc,nsage,dcnn", "The rows.")
DATASETS = flags.DEFINE_list("datasets", "cora,citeseer,pubmed", "The columns.")
SEEDS = flags.DEFINE_integer("seeds", 10, "How many seeds, from 0.", lower_bound=1)


def cell(preset: str, dataset: str) -> str:
    settings, scores = configure(preset, [], dataset, None)[0], []
    for seed in range(SEEDS.value):
        graph = tfgrl.load_dataset(dataset, split=seed)
        classifier = tfgrl.models.fit_classifier(graph, **settings, metric="accuracy", seed=seed)
        scores.append(classifier.score(graph, "test", classifier.predict(graph)))
    percent = 100 * np.array(scores)
    return f"{percent.mean():.1f} ± {percent.std():.1f}"


def main(argv: list[str]) -> None:
    print(
        "| Preset |", " | ".join(DATASETS.value), "|\n" + "|---" * (len(DATASETS.value) + 1) + "|"
    )
    for preset in PRESETS.value:
        cells = (cell(preset, dataset) for dataset in DATASETS.value)
        print(f"| `{preset}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    app.run(main)
