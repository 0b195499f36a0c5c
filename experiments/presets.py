"""From a preset or gin file, and `--gin` settings, to the arguments of `fit_classifier`."""

import difflib
import inspect
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import gin

import tfgrl_configs
from tfgrl import InputError
from tfgrl.models import METHODS, fit_classifier
from tfgrl.training import Consistency, Training

Settings = dict[str, dict[str, Any]]

_INCLUDE = re.compile(r"""^include +["'](.+)["'] *(?:#.*)?$""", re.MULTILINE)
_CONFIGURABLE: dict[str, Any] = {
    each.__name__: each for each in (fit_classifier, Training, Consistency, *METHODS)
}


def _defaults(name: str) -> dict[str, Any]:
    """The settings that gin may bind, with their default values."""
    parameters = inspect.signature(_CONFIGURABLE[name]).parameters
    if name == "fit_classifier":
        return {"method": None, "scaling": parameters["scaling"].default}
    return {key: each.default for key, each in parameters.items() if each.default is not each.empty}


for _name, _configurable in _CONFIGURABLE.items():
    gin.register(_configurable, module="tfgrl", allowlist=list(_defaults(_name)))


def configure(
    config: str, bindings: Sequence[str], dataset: str | None, epochs: int | None
) -> tuple[dict[str, Any], str]:
    """The keyword arguments of `fit_classifier`, and a gin file that states all of them.

    Later settings win: included files, the file, its lines for `dataset`, then `bindings`.
    """
    scope = re.sub(r"\W", "_", dataset) if dataset else None
    layers = _read(config, Path(), scope, ())
    layers += [(f"--gin={text}", _parse(f"--gin={text}", text, scope)) for text in bindings]
    if idle := [where for where, settings in layers[len(layers) - len(bindings) :] if not settings]:
        raise InputError(f"{idle[0]} sets nothing in this run")
    merged: Settings = {name: _defaults(name) for name in _CONFIGURABLE}
    for _, settings in layers:
        for name, values in settings.items():
            merged[name] |= values
    reference = merged["fit_classifier"]["method"]
    method = getattr(reference, "selector", "").split(".")[-1]
    if _CONFIGURABLE.get(method) not in METHODS:
        raise InputError(f"--config={config} must set a method, as in fit_classifier.method = @gcn")
    used = ("fit_classifier", method, "Training", "Consistency")
    for where, settings in layers[-len(bindings) - 1 :]:
        if unused := [name for name in settings if name not in used]:
            raise InputError(f"{where} sets {unused[0]}, but the method is {method}")
    if epochs:
        if any(re.search(r"\bTraining\.epochs\b", text) for text in bindings):
            raise InputError("--epochs and --gin both set Training.epochs: leave one out")
        merged["Training"]["epochs"] = epochs
    arguments = {
        "method": partial(_CONFIGURABLE[method], **merged[method]),
        "scaling": merged["fit_classifier"]["scaling"],
        "training": Training(**merged["Training"]),
        "consistency": Consistency(**merged["Consistency"]),
    }
    blocks = ("".join(f"{name}.{k} = {v!r}\n" for k, v in merged[name].items()) for name in used)
    return arguments, "\n".join(blocks)


def _read(
    config: str, folder: Path, scope: str | None, within: tuple[Path, ...]
) -> list[tuple[str, Settings]]:
    """The settings of the files that `config` includes, then its own."""
    presets = tfgrl_configs.presets()
    path = folder / config
    if not path.is_file() or config in presets:
        name = config.lower().removesuffix(".gin")
        if name not in presets:
            close = difflib.get_close_matches(name, presets, 1)
            hint = f"did you mean {close[0]}?" if close else "see `tfgrl list`"
            raise InputError(f"--config={config} is neither a preset nor a file: {hint}")
        path = presets[name]
    if path.resolve() in within:
        raise InputError(f"{path} includes itself")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    within += (path.resolve(),)
    layers = [x for name in _INCLUDE.findall(text) for x in _read(name, path.parent, scope, within)]
    return [*layers, (str(path), _parse(str(path), _INCLUDE.sub("", text), scope))]


def _parse(where: str, text: str, scope: str | None) -> Settings:
    # Gin would run the code of an imported module.
    if re.search(r"^[^#\n]*\b(import|include)\b", text, re.MULTILINE):
        raise InputError(f"{where}: a config cannot import, and `include` takes a line of a file")
    gin.clear_config()
    try:
        gin.parse_config(text)
        with gin.config_scope(scope):
            found = {
                name: gin.get_bindings(name, resolve_references=name != "fit_classifier")
                for name in _CONFIGURABLE
            }
    except (SyntaxError, ValueError, TypeError, TokenError) as error:
        cause = re.sub(
            r"^malformed node.*", "expected a value such as 0.5, True or 'text'", str(error)
        )
        raise InputError(f"{where}: {cause.splitlines()[0]}") from error
    return {name: values for name, values in found.items() if values}
