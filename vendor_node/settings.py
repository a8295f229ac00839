"""The node file: everything that is private to one vendor's node."""

import graphlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from corrobit.address import Address
from corrobit.bits import MAX_VENDOR_BITS
from corrobit.config import (
    AnyCase,
    Document,
    FieldError,
    Model,
    OneOrMore,
    Place,
    RelativePath,
    explain,
)
from corrobit.errors import InputError
from corrobit.text import suggest
from corrobit.times import find_zone
from vendor_node.detectors import detector_from
from vendor_node.detectors.base import Bit, Detector, LineDetector, ReadingDetector
from vendor_node.fragments import FragmentEntries, resolve
from vendor_node.inventory import Inventory
from vendor_node.live.actions import ActionEntry
from vendor_node.live.settings import SpoolSettings
from vendor_node.sources.settings import SourceEntry


def _zone_name(name: str) -> str:
    return str(find_zone(name))


def _vendor_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
        raise ValueError(f'"{name}" cannot name a vendor. Use letters, digits, - and _.')
    return name


def _address(text: str) -> str:
    return str(Address.parse(text))


def _packs(value: object) -> object:
    """A pack may be named alone, which gives none of its detectors a bit."""
    names = [value] if isinstance(value, str) else value
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: {} for name in names}
    return {name: it or {} for name, it in value.items()} if isinstance(value, dict) else value


ZoneName = Annotated[str, AfterValidator(_zone_name)]
HostPort = Annotated[str, AfterValidator(_address)]


class DecodeEntry(Model):
    """What a position in the one-hot means to this vendor."""

    meaning: str
    action: str = ""


class NodeSettings(Model):
    vendor: Annotated[str, AnyCase, AfterValidator(_vendor_name)]
    node: int = Field(1, ge=1, le=65535)
    coordinator: Annotated[tuple[HostPort, ...], OneOrMore] = ()
    tls: RelativePath = Path("certs")
    state_folder: RelativePath | None = Field(None, alias="state")
    timezone: ZoneName = "UTC"
    timezones: dict[str, ZoneName] = Field(default_factory=dict)
    inventory: RelativePath | None = None
    sources: Annotated[tuple[SourceEntry, ...], OneOrMore] = ()
    include: Annotated[dict[str, dict[str, Bit | None]], BeforeValidator(_packs)] = Field(
        default_factory=dict
    )
    detectors: dict[str, Annotated[Detector, PlainValidator(detector_from)]] = Field(
        default_factory=dict
    )
    """After loading, this also holds what is used of each pack, as `PACK/NAME`."""
    revisions: dict[Bit, Annotated[int, Field(ge=0, lt=2**32)]] = Field(default_factory=dict)
    decode: dict[Annotated[int, Field(ge=0)], DecodeEntry] = Field(default_factory=dict)
    history: RelativePath | None = None
    fragments: FragmentEntries = Field(default_factory=dict)
    actions: Annotated[tuple[ActionEntry, ...], OneOrMore] = ()
    metrics: HostPort | None = None
    spool: SpoolSettings = Field(default_factory=SpoolSettings)
    max_tracked: int = Field(100_000, ge=1)

    _document: Document | None = PrivateAttr(None)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        document = Document.read(Path(path))
        settings = document.validate(cls)
        settings._document = document
        if settings.detectors and settings.inventory is None:
            fix = "Add it: a CSV file with the columns device,component,scope."
            raise document.error([], f"inventory: is missing. {fix}")
        return settings

    @classmethod
    def of_pack(cls, name: str) -> Self:
        """A node that has a pack's detectors and nothing else, for playing their samples."""
        from vendor_node.packs import Pack, find_pack

        document = Document.read(find_pack(name, Path()))
        try:
            settings = cls(vendor="pack", detectors=document.validate(Pack).detectors)
        except ValidationError as error:
            raise document.error(*explain(error)) from None
        settings._document = document
        return settings

    @property
    def path(self) -> Path:
        return self._document.path if self._document else Path(f"{self.vendor}.yaml")

    @property
    def state(self) -> Path:
        return self.state_folder or self.path.parent / "state" / f"{self.vendor}-{self.node}"

    @property
    def zone(self) -> tzinfo:
        return find_zone(self.timezone)

    def zone_of(self, device: str) -> tzinfo:
        return find_zone(self.timezones.get(device, self.timezone))

    def read_inventory(self) -> Inventory:
        return Inventory.read(self.inventory) if self.inventory else Inventory([])

    def bits(self) -> dict[int, str]:
        """The detector behind each bit that leaves."""
        pairs = ((bit, name) for name, it in self.detectors.items() for bit in it.outputs())
        return {bit: name for bit, name in pairs if bit is not None}

    def in_order(self) -> dict[str, Detector]:
        """The detectors, each after those that it relies on."""
        graph = {name: them for name, it in self.detectors.items() if (them := it.operands())}
        names = graphlib.TopologicalSorter(graph).static_order()
        return {name: self.detectors[name] for name in names} | self.detectors

    def behind(self, name: str) -> list[str]:
        """A detector's name, then those of all that it relies on."""
        if name not in self.detectors:
            raise InputError(f'"{name}" is no detector. {suggest(name, self.detectors)}')
        found = [name]
        for current in found:
            found += [it for it in self.detectors[current].operands() if it not in found]
        return found

    def check_width(self, bits: int) -> None:
        """Refuse a detector whose bit the vendor does not have."""
        for bit, name in sorted(self.bits().items()):
            if bit >= bits:
                has = f"{self.vendor} has {bits} bits (0-{bits - 1})"
                fix = "Pick a free bit or widen the vendor."
                raise self.error(name, f'detector "{name}" uses bit {bit}, but {has}. {fix}')

    def error(self, detector: str, message: str, *below: str | int) -> InputError:
        """An error at a detector's line."""
        if self._document is None:
            return InputError(message)
        return self._document.error([*self._place(detector), *below], message)

    @contextmanager
    def blaming(self, detector: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.error(detector, str(error)) from None

    def _place(self, detector: str) -> Place:
        stem, _, name = detector.partition("/")
        packs = [pack for pack in self.include if name and Path(pack).stem == stem]
        return ["include", packs[0], name] if packs else ["detectors", detector]

    @model_validator(mode="after")
    def _detectors_fit_together(self, info: ValidationInfo) -> Self:
        if self.include:
            self._add_packs(info.context["folder"] if info.context else Path())
        owners: dict[int, str] = {}
        for name, detector in self.detectors.items():
            for bit in detector.outputs():
                if bit is None:
                    continue
                if bit >= MAX_VENDOR_BITS:
                    raise FieldError("runs past the last bit. Start lower.", *self._place(name))
                if bit in owners:
                    fix = "Pick a free bit, or join them with an `any` detector."
                    message = f'uses bit {bit}, as "{owners[bit]}" does. {fix}'
                    raise FieldError(message, *self._place(name))
                owners[bit] = name
            for operand in detector.operands():
                if fault := self._unfit(operand, detector):
                    raise FieldError(f'names "{operand}", {fault}', *self._place(name))
        try:
            self.in_order()
        except graphlib.CycleError as error:
            circle = error.args[1]
            message = f"relies on itself ({' -> '.join(circle)}). Break the circle."
            raise FieldError(message, *self._place(circle[0])) from None
        resolve(self.fragments, owners)
        return self

    def _unfit(self, operand: str, user: Detector) -> str | None:
        if operand not in self.detectors:
            return f"which is no detector. {suggest(operand, self.detectors)}"
        if len(self.detectors[operand].outputs()) > 1:
            return "which has several bits. Name a detector with one, such as a threshold."
        if isinstance(user, LineDetector) and not isinstance(
            self.detectors[operand], ReadingDetector
        ):
            return "which takes no readings. Name a detector that does, such as a threshold."
        return None

    def _add_packs(self, folder: Path) -> None:
        from vendor_node.packs import read_pack

        offered: dict[str, Detector] = {}
        wanted = [operand for it in self.detectors.values() for operand in it.operands()]
        for pack, bits in self.include.items():
            try:
                detectors = read_pack(pack, folder).detectors
            except InputError as error:
                raise FieldError(str(error), "include", pack) from None
            for name in bits.keys() - detectors.keys():
                message = f"is not in this pack. {suggest(name, detectors)}"
                raise FieldError(message, "include", pack, name)
            prefix = f"{Path(pack).stem}/"
            for name, detector in detectors.items():
                changes: dict[str, Any] = {"bit": bits.get(name)}
                offered[prefix + name] = detector.under(prefix).model_copy(update=changes)
            wanted += [prefix + name for name in bits]
        for name in wanted:
            if name in offered and name not in self.detectors:
                self.detectors[name] = offered[name]
                wanted += offered[name].operands()
