"""The samples kept beside a detector, under `tests:`, played as a timeline on a virtual clock."""

from collections.abc import Iterator
from math import nan
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from corrobit.bits import Value, numbers_in
from corrobit.config import Duration, FieldError, Model, explain
from corrobit.errors import InputError
from vendor_node.inventory import Inventory, Row
from vendor_node.monitor import Monitor
from vendor_node.observations import Reading
from vendor_node.settings import NodeSettings

_START = 1_800_000_000.0
_NAME = "sample"  # Of the one device, scope and source.

_Number = Annotated[float, Field(allow_inf_nan=True)]
_AsText = BeforeValidator(lambda value: str(value).strip().lower())


class Step(Model):
    after: Duration = 0
    """Time that passes first."""
    line: str | None = None
    reading: _Number | None = None
    readings: dict[str, _Number | None] = Field(default_factory=dict)
    component: str | None = None
    """What a line must capture, or what a reading is of."""
    expect: Annotated[Literal["0", "1", "unknown"], _AsText] | None = None
    expect_bit: int | None = None
    """Which of several bits is 1."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set:
            raise FieldError("is empty. Give it a `line`, a `reading` or `after`, and `expect`.")
        return self


def steps_of(settings: NodeSettings, name: str) -> list[Step]:
    steps = []
    for number, entry in enumerate(settings.detectors[name].tests):
        try:
            steps.append(Step.model_validate(entry))
        except ValidationError as error:
            raise _fault(settings, name, number, explain(error)[1]) from None
    if steps and all(step.expect is None and step.expect_bit is None for step in steps):
        raise _fault(settings, name, 0, "no step expects anything. Add `expect: 1` to one.")
    return steps


def failures(settings: NodeSettings, name: str) -> Iterator[InputError]:
    """Each step of a detector's samples that does not give what it expects."""
    rig = _Rig(settings, name)
    for number, step in enumerate(steps_of(settings, name)):
        if fault := rig.take(step):
            yield _fault(settings, name, number, fault)


class _Rig:
    """One detector and those that it relies on, with every sample from one device."""

    def __init__(self, settings: NodeSettings, name: str):
        detectors = {
            it: settings.detectors[it].model_copy(update={"devices": ()})
            for it in settings.behind(name)
        }
        if detectors[name].outputs() == (None,):
            spare = max(settings.bits(), default=-1) + 1
            detectors[name] = detectors[name].model_copy(update={"bit": spare})
        self._bits = [bit for bit in detectors[name].outputs() if bit is not None]
        alone = settings.model_copy(update={"detectors": detectors})
        self._monitor = Monitor(alone, inventory=Inventory([Row(_NAME, "*", (_NAME,))]))
        self._now, self._component = _START, ""
        self._monitor.up(_NAME, "lines", self._now)

    def take(self, step: Step) -> str | None:
        """What is wrong with the outcome of a step, if anything is."""
        self._now += step.after
        values = dict(step.readings)
        if step.reading is not None:
            if len(metrics := self._monitor.metrics) != 1:
                return f"needs {len(metrics)} metrics. Write `readings: {{name: value}}`."
            values[metrics[0]] = step.reading
        if unread := [it for it in values if it.lower() not in self._monitor.metrics]:
            return f'the detector does not read "{unread[0]}".'
        if values:
            self._read(values, self._component if step.component is None else step.component)
        self._monitor.advance(self._now)
        if step.line is not None:
            captured = self._see(step.line)
            if step.component is not None and step.component not in captured:
                return f'expected the component "{step.component}", but captured {captured}.'
        wanted = step.expect if step.expect_bit is None else f"bit {step.expect_bit}"
        value, ones = self._outcome()
        if wanted in (None, value, *ones):
            return None
        found = ones[0] if ones and len(self._bits) > 1 else value
        return f"expected {wanted}, but got {found}."

    def _read(self, values: dict[str, float | None], component: str) -> None:
        readings = [
            Reading(self._now, _NAME, component, metric, nan if value is None else value)
            for metric, value in values.items()
        ]
        self._monitor.readings("readings", readings, self._now)

    def _see(self, line: str) -> list[str]:
        """The line's own stamp and host are set aside, so that any real line can be pasted."""
        captured = []
        block = line.encode(errors="replace")
        for _, matches, repeats, text in self._monitor.scanner.scan(_NAME, block, self._now, b""):
            ours = [(index, _NAME.encode(), component) for index, _, component in matches]
            self._monitor.hit(_NAME, (self._now, ours, repeats, text), self._now)
            captured += [it.partition(b"\n")[0].decode(errors="replace") for _, _, it in matches]
        self._component = captured[0] if captured else self._component
        return captured

    def _outcome(self) -> tuple[str, list[str]]:
        rows = self._monitor.snapshot(self._now)
        known = {bit: row.value for row in rows for bit in numbers_in(row.bits)}
        if ones := [f"bit {bit}" for bit in self._bits if known.get(bit) is Value.ONE]:
            return "1", ones
        return ("0" if all(bit in known for bit in self._bits) else "unknown"), []


def _fault(settings: NodeSettings, name: str, number: int, message: str) -> InputError:
    return settings.error(name, f'"{name}", step {number + 1}: {message}', "tests", number)
