"""Makes the JSON Schemas in `corrobit/schemas` from the models that read the files.

`make schemas` runs this. The results are committed because `corrobit init` also writes node files,
whose models the coordinator may not import. A schema takes each shorthand that its model takes, but
only the usual spelling of keys and keywords, since that is what an editor should offer.
"""

import json
import pkgutil
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from corrobit.config import AnyCase, Model, OneOrMore
from corrobit.schemas import Kind

MODELS = {
    Kind.FEDERATION: "coordinator.federation.file:FederationFile",
    Kind.FRAGMENTS: "corrobit.fragments:Fragments",
    Kind.NODE: "vendor_node.settings:NodeSettings",
    Kind.PACK: "vendor_node.packs:Pack",
    Kind.LINK: "vendor_node.learning.flower.folder:Link",
    Kind.SITE: "vendor_node.learning.flower.folder:Site",
    Kind.SCENARIO: "simulations.scenarios.file:Scenario",
}

_TEXT: JsonSchemaValue = {"type": "string"}
_DURATION = _TEXT | {"pattern": r"^([0-9.]+ ?[A-Za-z]* ?)+$", "examples": ["30s", "5m", "1h30m"]}
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


class _AsWritten(GenerateJsonSchema):
    """Pydantic describes a value as it is after our validators. A file holds it as it is before."""

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        function, value = schema["function"]["function"], self.generate_inner(schema["schema"])
        if function is OneOrMore.func:
            return _either(value, value["items"])
        if function is AnyCase.func or function.__name__ == "_settle_keys":
            return value
        match function.__name__:
            case "_seconds":
                return _either(value, _DURATION)
            case "_bare_word":
                return _either(value, value["properties"]["mode"])
            case "_packs":
                bare = {"type": "object", "additionalProperties": {"type": "null"}}
                return _either(value, bare, _TEXT, {"type": "array", "items": _TEXT})
            case "present_alone":
                return _either(value, self.resolve_ref_schema(value)["properties"]["present"])
            case "_names" | "_percent" | "_fraction":
                return _either(value, _TEXT)
        return value

    def function_plain_schema(self, schema: Any) -> JsonSchemaValue:
        """Detectors and sources pick their model by a key. All else that is so read is text."""
        module = sys.modules[schema["function"]["function"].__module__]
        if kinds := getattr(module, "KINDS", None):
            models = {key: self._model(f"{module.__package__}.{it}") for key, it in kinds.items()}
            return _either(*({"required": [key], "allOf": [it]} for key, it in models.items()))
        return dict(_TEXT)

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        value = super().model_schema(schema)
        del value["title"]
        if "anyOf" in value:
            value["anyOf"][0]["additionalProperties"] = value.pop("additionalProperties")
        if "tests" in value.get("properties", ()):
            value["properties"]["tests"]["items"] = self._model("vendor_node.offline.samples:Step")
        return value

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        """Scalars are read as text, so a name such as 42 needs no quotes."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def literal_schema(self, schema: Any) -> JsonSchemaValue:
        words = schema["expected"]
        return {"enum": [*words, *(int(it) for it in words if str(it).isdecimal())]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def _model(self, name: str) -> JsonSchemaValue:
        model: type[BaseModel] = pkgutil.resolve_name(name)
        model.model_rebuild()
        return self.generate_inner(model.__pydantic_core_schema__)


def _either(*forms: JsonSchemaValue) -> JsonSchemaValue:
    return {"anyOf": list(forms)}


def _tidied(value: Any) -> Any:
    """With the bounds that pydantic leaves in its own words, and only the formats of draft 7."""
    if isinstance(value, list):
        return [*map(_tidied, value)]
    if not isinstance(value, dict):
        return value
    return {
        _BOUNDS.get(key, key) if isinstance(it, int | float) else key: _tidied(it)
        for key, it in value.items()
        if (key, it) not in (("format", "path"), ("default", None))
    }


def _lines(value: Any, depth: int = 2) -> str:
    """JSON with a line for each definition, so that a change to a model is a small diff."""
    if not depth or not isinstance(value, dict):
        return json.dumps(value)
    items = (f"{json.dumps(key)}: {_lines(it, depth - 1)}" for key, it in value.items())
    return "{\n" + ",\n".join(items) + "\n}"


def write(folder: Path) -> None:
    # Reading docstrings from the source would slow every start, so it is on only here.
    Model.model_config["use_attribute_docstrings"] = True
    for kind in Kind:
        model: type[Model] = pkgutil.resolve_name(MODELS[kind])
        body = _tidied(model.model_json_schema(schema_generator=_AsWritten))
        if kind is Kind.SCENARIO:
            shared = {"$defs": body.pop("$defs")}
            body = shared | _either(body, {"type": "array", "items": body})
        head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"Corrobit {kind}"}
        (folder / kind.file.name).write_text(_lines(head | body) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
