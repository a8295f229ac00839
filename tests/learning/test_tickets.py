from math import inf
from zoneinfo import ZoneInfo

import pytest

from corrobit.errors import InputError
from corrobit.tickets import read_tickets
from corrobit.times import parse_time

TEN, ELEVEN = parse_time("2027-01-13T10:00"), parse_time("2027-01-13T11:00")


@pytest.fixture
def read(tmp_path):
    def tickets(text, **options):
        (path := tmp_path / "tickets.csv").write_text(text)
        return [(it.scope, it.start, it.end, it.failure) for it in read_tickets(path, **options)]

    return tickets


@pytest.mark.parametrize(
    "text",
    [
        "scope,start,end,failure\ns1,2027-01-13T10:00:00Z,2027-01-13T12:00+01:00,cut\n",
        "January\n\nFailure;Scope;Start;End\ncut;s1;13.01.2027 10:00;13.01.2027 11:00\n;;;\n",
        "scope,opened,closed,cause\ns1,1/13/27 10:00 AM,1/13/27 11:00 AM,cut\nTotal,,,1\n",
        "scope,start,end,failure\ns1,13 Jan 2027 11:00 CET,1799838000,cut\n",
        "scope,start date,start time,end date,end time,failure\n"
        "s1,2027-01-13,10:00,2027-01-13,11:00,cut\n",
    ],
)
def test_every_spelling_gives_the_same_ticket(read, text):
    assert read(text) == [("s1", TEN, ELEVEN, "cut")]


def test_tickets_come_oldest_first_in_the_given_zone_and_may_be_open(read):
    text = "scope,start,end,failure\nb,2027-01-13 12:00,,2\na,2027-01-13 11:00,open,1\n"
    expected = [("a", TEN, inf, "1"), ("b", ELEVEN, inf, "2")]
    assert read(text, zone=ZoneInfo("Europe/Paris")) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("s1,01/02/2027 10:00,01/02/2027 11:00,cut", "day or the month first"),
        ("s1,2027-01-13 11:00,2027-01-13 10:00,cut", "before it starts"),
        ("s1,soon,,cut", '"soon" is not a date'),
        ("s1,10:00,11:00,cut", '"10:00" is not a date'),
        (",2027-01-13 10:00,,cut", "has no scope"),
        ("s1,2027-01-13 10:00,,", "has no failure"),
    ],
)
def test_a_bad_row_is_named_by_its_line(read, row, message):
    with pytest.raises(InputError, match=f"tickets.csv:2: .*{message}"):
        read(f"scope,start,end,failure\n{row}\n")
