"""Streams of bytes into whole log lines, however they were cut on the way."""

import re

from vendor_node.syslog import MAX_LINE_BYTES

# A priority must follow, or a line that opens with a year or a counter would pass for a length.
_LENGTH = re.compile(rb"([1-9]\d{0,8}) (?=<)")
_LENGTH_AFTER_LINE = re.compile(rb"\n[1-9]\d{0,8} <")
_BREAKS_AS_SPACES = bytes.maketrans(b"\r\n", b"  ")


def one_line(message: bytes) -> bytes:
    """A framed message as a line, so that what it holds cannot pass for another message."""
    return message.rstrip(b"\0\r\n").translate(_BREAKS_AS_SPACES)


class Lines:
    """Splits at newlines. Holds at most `MAX_LINE_BYTES` of an unfinished line, and cuts there."""

    def __init__(self) -> None:
        self.held = b""
        self._skipping = False
        self._cut = 0

    def feed(self, data: bytes) -> bytes:
        """The lines that `data` completes, each with its newline."""
        if self._skipping:
            _, newline, data = data.partition(b"\n")
            self._skipping = not newline
        end = data.rfind(b"\n") + 1
        block = self.held + data[:end] if end else b""
        self.held = data[end:] if end else self.held + data
        if len(self.held) > MAX_LINE_BYTES:
            self._cut += 1
            self._skipping = True
            block += self.held[:MAX_LINE_BYTES] + b"\n"
            self.held = b""
        return block

    def finish(self) -> bytes:
        """The last line, where the stream ended without a newline."""
        last, self.held, self._skipping = self.held, b"", False
        return last + b"\n" if last else b""

    def take_cut(self) -> int:
        """How many lines were cut since this was last asked."""
        cut, self._cut = self._cut, 0
        return cut


class Frames(Lines):
    """Syslog over TCP (RFC 6587): each message ends with a newline, or follows its length."""

    def __init__(self) -> None:
        super().__init__()
        self._excess = 0

    def feed(self, data: bytes) -> bytes:
        skipped = min(self._excess, len(data))
        self._excess -= skipped
        data, self.held = self.held + data[skipped:], b""
        lines, at = [], 0
        while at < len(data):
            if not self._skipping and (counted := _LENGTH.match(data, at)):
                length = int(counted[1])
                end = counted.end() + min(length, MAX_LINE_BYTES)
                if end > len(data):
                    self.held = data[at:]
                    break
                lines.append(one_line(data[counted.end() : end]) + b"\n")
                self._cut += length > MAX_LINE_BYTES
                at = counted.end() + length
                self._excess = max(at - len(data), 0)
            else:
                following = _LENGTH_AFTER_LINE.search(data, at)
                end = following.start() + 1 if following else len(data)
                lines.append(super().feed(data[at:end]))
                at = end
        return b"".join(lines)

    def finish(self) -> bytes:
        counted = _LENGTH.match(self.held)
        if counted:
            self.held = one_line(self.held[counted.end() :])
        return super().finish()
