import pytest

from coordinator.federation import Scope, Scopes
from corrobit.errors import InputError
from corrobit.text import suggest


def read(tmp_path, text):
    (tmp_path / "scopes.csv").write_text(text)
    return Scopes.read(tmp_path / "scopes.csv")


@pytest.mark.parametrize("parents", ["a b", '"a, b"', '"a,b"', "a;b"])
def test_headings_kinds_and_lists_are_read_as_people_type_them(tmp_path, parents):
    scopes = read(tmp_path, f"scope,kind,Dependencies,Lat,Lon\na\nb\nc,Span.,{parents},1,2\n")
    assert scopes["c"] == Scope("c", "span", ("a", "b"), 1, 2)


def test_an_id_may_hold_a_comma(tmp_path):
    assert read(tmp_path, "scope;depends_on\na,b;\nc;a,b\n")["c"].depends_on == ("a,b",)


def test_a_mistyped_heading_does_not_turn_root_cause_off(tmp_path):
    with pytest.raises(InputError, match='"depnds_on" looks like "depends_on"'):
        read(tmp_path, "scope,depnds_on\na,\nb,a\n")


@pytest.mark.parametrize("typed", ["xite-04711-north", "site-04711-nortj", "SITE-04711-NORTH"])
def test_a_slip_at_either_end_of_an_id_is_found_among_many(typed):
    assert '"site-04711-north"' in suggest(typed, (f"site-{n:05}-north" for n in range(20_000)))


def test_a_region_that_no_database_could_name_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"scopes.csv:3: the region 'so\\x00uth'"):
        read(tmp_path, "scope,region\na,far\N{NO-BREAK SPACE}north\nb,so\0uth\n")
