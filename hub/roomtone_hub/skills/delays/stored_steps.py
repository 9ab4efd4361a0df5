"""Steps as JSON, for those that are taken later."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.plan import Step

_STEPS = TypeAdapter(tuple[Step, ...])


def steps_to_json(steps: Sequence[Step]) -> str:
    """Of a slot that holds an object, only the fact that it was said is kept."""
    plain = (replace(step, slots=tuple(map(_plain, step.slots))) for step in steps)
    return _STEPS.dump_json(tuple(plain)).decode()


def steps_from_json(text: str) -> tuple[Step, ...]:
    return _STEPS.validate_json(text)


def _plain(slot: Slot) -> Slot:
    return slot if isinstance(slot.value, str | int | float) else Slot(slot.name, True)
