"""Python runs this as it starts a user's script. It has script_hook.py watch PyTorch."""

from __future__ import annotations

import ctypes
import importlib
import importlib.machinery
import importlib.util
import json
import os
import sys
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
SETTINGS = json.loads(os.environ["OOMBENCH_SCRIPT"])


def watch_pytorch() -> None:
    """Leaves none of our modules behind, since the script may have its own of those names."""
    folder = os.path.dirname(HERE)
    ours = [name[:-3] for name in os.listdir(folder) if name.endswith(".py")]
    theirs = {name: sys.modules.pop(name) for name in ours if name in sys.modules}
    sys.path.insert(0, folder)
    importlib.import_module("script_hook").install(SETTINGS)
    sys.path.remove(folder)
    for name in ours:
        sys.modules.pop(name, None)
    sys.modules.update(theirs)


class TorchFinder:
    """A script may only ask whether there is a PyTorch, so this stays until it is imported."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_watch(module: Any) -> None:
            load(module)
            watch_pytorch()

        spec.loader.exec_module = load_and_watch
        return spec


def run_the_one_that_this_hides() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if "virtual_library" in SETTINGS:
    ctypes.CDLL(SETTINGS["virtual_library"], ctypes.RTLD_GLOBAL)
sys.meta_path.insert(0, TorchFinder())
run_the_one_that_this_hides()
