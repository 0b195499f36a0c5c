"""usage: tfgrl COMMAND [--flags]

  classify  label the unlabelled nodes of a graph
  predict   apply a finished run to other files
  list      the presets and datasets, a line each

`tfgrl COMMAND --help` lists a command's flags."""

import runpy
import sys

COMMANDS = ("classify", "predict", "list")


def main() -> None:
    name = sys.argv.pop(1) if len(sys.argv) > 1 else "--help"
    if name in ("-h", "--help", "help"):
        print(__doc__)
    elif name in COMMANDS:
        runpy.run_module(f"{__package__}.{name}", run_name="__main__")
    else:
        sys.exit(f"tfgrl: unknown command {name!r}: expected one of {', '.join(COMMANDS)}")
