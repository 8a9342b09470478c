"""The options that add other ways to compact: a function of the user's, or a vendor's own compaction."""

import os
import pkgutil
import sys
from collections.abc import Callable, Sequence

import click

from compactlab.cli.model_options import Asking
from compactlab.errors import InputError
from compactlab.lab.arms import Arm
from compactlab.lab.arms.function import FunctionArm
from compactlab.lab.arms.vendors import VendorCompaction


def arm_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "--vendor",
        "vendors",
        metavar="MODEL",
        multiple=True,
        help="Also score the vendor's own compaction with this OpenAI or Claude model.",
    )(command)
    return click.option(
        "--function",
        "functions",
        metavar="MODULE:NAME",
        multiple=True,
        help="Also score this Python function from messages to messages, such as my_bot:compact. "
        "Model calls that it makes itself are outside the estimate and the cap.",
    )(command)


def outside_arms(functions: Sequence[str], vendors: Sequence[str], asking: Asking) -> dict[str, Arm]:
    arms: dict[str, Arm] = {name: FunctionArm(_imported(name)) for name in functions}
    return arms | {arm.name: arm for arm in (VendorCompaction(asking.model(name)) for name in vendors)}


def _imported(name: str) -> Callable[..., object]:
    module, colon, attribute = name.rpartition(":")
    if not (colon and module and attribute):
        raise InputError(f"--function takes a module and a name, such as my_bot:compact. It was given {name}.")
    # An installed command does not look in the current folder by itself.
    folder, module = os.path.split(module[:-3]) if module.endswith(".py") else ("", module)
    sys.path.insert(0, os.path.abspath(folder))
    try:
        function: Callable[..., object] = pkgutil.resolve_name(f"{module}:{attribute}")
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"Cannot import {name}: {error}.") from None
    except Exception as error:
        raise InputError(f"Cannot import {name}: it raised {type(error).__name__}.") from None
    if not callable(function):
        raise InputError(f"{name} is not a function.")
    return function
