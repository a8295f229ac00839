"""What all tables have in common: comments, ticket numbers and a spreadsheet's dates."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from corrobit.tables import Table
from corrobit.tickets import read_tickets


@pytest.mark.parametrize(
    ("heading", "row", "is_kept"),
    [
        ("Notes", "#4711,x", True),
        ("Notes", "#2 fan stalled,x", True),
        ("Ticket ID", "#INC-4711,x", True),
        ("case", "#202701040001,x", True),
        ("case", "# a remark, with a comma", False),
        ("case", "#4711 is still open", False),
        ("device", "#r1,x", False),
        ("device", "#192.0.2.1,x", False),
        ("time", "#1800000000,x", False),
        ("time", "#2027-01-04,x", False),
    ],
)
def test_a_ticket_number_is_told_from_a_comment(heading, row, is_kept):
    rows = list(Table.parse(f"{heading},value\n{row}\n", Path("table.csv"), ["value"]))
    assert len(rows) == is_kept


def test_tickets_may_have_numbers_and_a_spreadsheets_dates(tmp_path):
    path = tmp_path / "tickets.csv"
    path.write_text("Ref;scope;start;end;failure\n#4711;s1;46400,4375;46401;cut\n")
    [ticket] = read_tickets(path)
    assert ticket.start == datetime(2027, 1, 13, 10, 30, tzinfo=UTC).timestamp()
    assert ticket.end - ticket.start == 13.5 * 3600
