"""Writing values into a YAML text, and leaving every other character as it is.

PyYAML says where each value stands and writes the new ones. Loading and dumping the whole file,
even with a library that carries comments, would re-indent it and move them to other entries.
"""

import json
import sys
from typing import Any

import yaml


class Splice:
    """Edits of a text, by the positions of its nodes."""

    def __init__(self, text: str):
        self._text = text
        self._starts = [0]
        for line in text.split("\n"):
            self._starts.append(self._starts[-1] + len(line) + 1)

    def put_each(self, edits: list[tuple[list[Any], Any]]) -> str:
        root, parts, done = yaml.compose(self._text, yaml.CSafeLoader), [], 0
        for start, end, text in sorted(self._put(root, *edit) for edit in edits):
            parts += [self._text[done:start], text]
            done = end
        return "".join(parts) + self._text[done:]

    def _put(self, holder: Any, keys: list[Any], value: Any) -> tuple[int, int, str]:
        """From where to where the text is replaced, and by what."""
        for key in keys[:-1]:
            holder = _entries(holder)[key][1]
        key, entries, flow = keys[-1], _entries(holder), holder.flow_style
        label = f"{inline(key)}: " if isinstance(holder, yaml.MappingNode) else ""
        first = next(iter(entries.values()))[0] if label and entries else holder
        indent = " " * first.start_mark.column
        lines = [label + inline(value)] if flow or not label else _block(key, value)
        written = f"\n{indent}".join(lines)

        if key not in entries:
            if not entries:
                end = self._end(holder) - 1
                return end, end, written
            end = self._end(list(entries.values())[-1][1])
            if flow:
                return end, end, f", {written}"
            end = self._text.index("\n", end)
            gap = "\n" if len(keys) == 1 else ""
            return end, end, f"{gap}\n{indent}{'' if label else '- '}{written}"

        start, end = self._at(entries[key][0].start_mark), self._end(entries[key][1])
        if value is not None:
            return start, end, written
        if not flow:
            start, end = self._text.rfind("\n", 0, start) + 1, self._text.index("\n", end) + 1
        elif key == next(iter(entries)):
            end = self._text.index(",", end) + 1
        else:
            start = self._text.rindex(",", 0, start)
        return start, end, ""

    def _at(self, mark: Any) -> int:
        return int(self._starts[mark.line] + mark.column)

    def _end(self, node: yaml.Node) -> int:
        """Where its last character ends. A block's own mark lies past the comments after it."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = list(_entries(node).values())[-1][1]
        return len(self._text[: self._at(node.end_mark)].rstrip())


def _entries(node: yaml.Node) -> dict[Any, tuple[yaml.Node, yaml.Node]]:
    """By key or index: the node that each entry starts with, and its value."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: (key, value) for key, value in node.value}
    return {index: (item, item) for index, item in enumerate(node.value)}


def inline(value: Any) -> str:
    options: dict[str, Any] = {"sort_keys": False, "width": sys.maxsize}
    # The loader takes a no-break space after a colon for a leftover of pasting, unless escaped.
    options["allow_unicode"] = "\xa0" not in json.dumps(value, ensure_ascii=False)
    return str(yaml.safe_dump([value], default_flow_style=True, **options)).strip()[1:-1]


def _block(key: Any, value: Any) -> list[str]:
    if isinstance(value, dict) and value:
        lines = [line for item in value.items() for line in _block(*item)]
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        lines = [f"- {inline(item)}" for item in value]
    else:
        return [f"{inline(key)}: {inline(value)}"]
    return [f"{inline(key)}:", *(f"  {line}" for line in lines)]
