import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.node.rig import START
from vendor_node.counters import Counters
from vendor_node.matching.patterns import UNANCHORED, compiled
from vendor_node.matching.scanner import Scanner
from vendor_node.syslog import MAX_LINE_BYTES, Parser

HEADER = "Jan  1 00:00:00 r1 "
WORDS = ["link", "down", "LINK", "lin", "k", " ", "12", "é", ".", "|", "(", "app: "]
ATOMS = [
    *["link", "down", "lin", " ", "é", r"\.", r"\|", r"\(", "[|(]", "[]a]", r"\d", r"\x6b", "."],
    *["*", "+", "?", "{0,2}", "{2}", "|", "^", "$", r"\b", "(?i)", r"\Q|\E", "(?-i)", "(?i:link)"],
    *["(link|down)", "(?:link|)", "(?:down)", r"(?P<component>\w+)", "(?P<component>link.*)"],
]


def scan(patterns, text, now=START, counters=None, **options):
    scanner = Scanner(patterns, Parser(), counters or Counters())
    return scanner.scan(
        "log", text if isinstance(text, bytes) else text.encode(), now, b"", **options
    )


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(ATOMS), min_size=1, max_size=5).map("".join),
    st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map("".join), min_size=8, max_size=8),
)
def test_the_prefilter_and_the_split_agree_with_a_plain_search(pattern, texts):
    whole = compiled(pattern)
    assume(whole.ok())
    group = dict(whole.NamedCapturingGroups()).get(b"component")
    messages = [f"x{text}".rstrip().encode() for text in [*texts, "link link12", "downlinklink"]]
    right = []
    for message in messages:
        spans = whole.Match(UNANCHORED, message, 0, len(message))
        if spans[0][0] >= 0:
            right.append(message[slice(*spans[group])] if group else b"")
    hits = scan([pattern], b"\n".join(HEADER.encode() + it for it in messages))
    assert [hit[1][0][2] for hit in hits] == right


def test_the_header_is_not_searched():
    assert not scan(["r1", "Jan"], HEADER + "app: all is well")


@pytest.mark.parametrize(
    "line", [HEADER + "upsd[1]: MAINS FAIL", "<26>1 - r1 upsd 1 - - \ufeffMAINS FAIL", "MAINS FAIL"]
)
def test_a_caret_fits_the_start_of_the_text_in_any_framing(line):
    assert scan(["^MAINS"], line)
    assert not scan(["^FAIL"], line)


def test_a_line_with_no_header_is_matched_and_counted():
    counters = Counters()
    [hit] = scan(["LOS"], b"\xff\xfe?? LOS\nquiet", START + 7, counters)
    assert (hit[0], counters.unparsed, counters.lines) == (START + 7, 1, 2)


@pytest.mark.parametrize(
    "line", ["9: *Mar  1 00:00:09: LOS", "9: .Dec 31 23:00:00: LOS", "2031-01-01T00:00:00Z r1 LOS"]
)
def test_a_distrusted_or_future_stamp_gives_way_to_the_arrival(line):
    counters = Counters()
    [hit] = scan(["LOS"], line, START + 7, counters)
    assert (hit[0], counters.distrusted_stamps) == (START + 7, 1)


def test_in_a_recording_a_distrusted_stamp_takes_the_time_of_the_line_before():
    [hit] = scan(["LOS"], f"{HEADER}a: b\n9: *Mar  1 00:00:09: LOS", START + 900, recorded=True)
    assert hit[0] == START


def test_repeats_are_unwrapped_in_both_spellings():
    lines = [
        "d: CRC on p1",
        "d: message repeated 4 times: [ CRC on p1]",
        "last message repeated 3 times",
    ]
    other = "Jan  1 00:00:00 r2 d: CRC on p2\n"
    hits = scan([r"CRC on (?P<component>\S+)$"], "".join(f"{HEADER}{it}\n{other}" for it in lines))
    found = [(hit[1][0][2], hit[2]) for hit in hits if hit[1][0][1] == b"r1"]
    assert found == [(b"p1", 1), (b"p1", 4), (b"p1", 3)]


def test_a_long_line_is_cut_and_counted_and_a_bad_pattern_stays_linear():
    counters = Counters()
    text = HEADER + "LOS " + "a" * MAX_LINE_BYTES + "\n" + HEADER + "LOS"
    hits = scan(["LOS", "LOS (a+)+b", "aaa(a*)*b"], text, counters=counters)
    assert [len(hit[1]) for hit in hits] == [1, 1]
    assert counters.long_lines == 1
