"""What can be compared: a policy, a vendor's own compaction, or any function from messages to messages."""

from collections.abc import Mapping, Sequence

from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.arms.function import CompactingFunction, FunctionArm
from compactlab.lab.arms.outside import OutsideArm
from compactlab.lab.naming import describe, distinct
from compactlab.lab.turn_by_turn import models_called
from compactlab.models.calls import Endpoint

Arm = Policy | OutsideArm
Arms = Mapping[str, Arm | CompactingFunction] | Sequence[Arm | CompactingFunction]


def named(arms: Arms, taken: Sequence[str] = ()) -> dict[str, Arm]:
    """In the order given, under names that differ from each other and from those `taken`."""
    given = [_checked(arm) for arm in (arms.values() if isinstance(arms, Mapping) else arms)]
    if not given:
        raise InputError("Choose at least one policy.")
    names = list(arms) if isinstance(arms, Mapping) else [_name(arm) for arm in given]
    return dict(zip(distinct([*taken, *map(str, names)])[len(taken) :], given, strict=True))


def endpoints_of(arm: Arm) -> list[Endpoint]:
    """The models that we call for it."""
    return models_called(arm) if isinstance(arm, Policy) else arm.endpoints


def _checked(arm: object) -> Arm:
    if isinstance(arm, Policy | OutsideArm):
        return arm
    if not callable(arm):
        raise InputError(f"Only a Policy, a VendorCompaction or a function can be compared, not {type(arm).__name__}.")
    return FunctionArm(arm)


def _name(arm: Arm) -> str:
    if not isinstance(arm, Policy):
        return arm.name
    prompt = "own prompt" if arm.summary_prompt else f"{arm.summary_preset} prompt".replace("_", " ")
    prompted = arm.summarizes and arm.summarizer != "builtin" and prompt != "general prompt"
    return describe(arm) + f", {prompt}" * prompted
