"""usage: tfgrl list

Prints the presets for --config and the graphs for --dataset."""

from tfgrl_configs import presets
from tfgrl_experiments import command


def main() -> None:
    from tfgrl.data import DATASETS

    print("Presets (--config):")
    for name, path in presets().items():
        print(f"  {name:<24}{path.read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}")
    print("Datasets (--dataset):")
    for name, dataset in DATASETS.items():
        print(f"  {name:<24}{dataset.summary}")


if __name__ == "__main__":
    command.run(main, __doc__, [])
