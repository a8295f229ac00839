"""Commands about who may use the console and the API: `token`, `tokens` and `revoke`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from coordinator.commands.options import HERE, FederationOption, connect
from corrobit.cli import JsonFlag, print_json, print_table

if TYPE_CHECKING:
    from coordinator.api.access import Token

Name = Annotated[str, typer.Argument(help="Whose it is. Their actions are recorded under it.")]


def token(
    name: Name,
    viewer: Annotated[bool, typer.Option("--viewer", help="It can change nothing.")] = False,
    path: FederationOption = HERE,
    as_json: JsonFlag = False,
) -> None:
    """Make a token for the console and the API. It is shown only this once."""
    client, role = connect(path), "viewer" if viewer else "operator"
    secret = client.call("POST", "tokens", body={"name": name, "role": role})
    console = client.contact().console
    if as_json:
        print_json({"name": name, "role": role, "token": secret, "console": console})
    else:
        print(secret)
        print(f"Log in with it at {console}. It is not shown again.", file=sys.stderr)


def tokens(path: FederationOption = HERE, as_json: JsonFlag = False) -> None:
    """List the tokens, with who made and who revoked each."""
    listed: list[Token] = connect(path).call("GET", "tokens")
    if as_json:
        for it in listed:
            print_json(it)
    elif not listed:
        print("There is no token. Make one with `corrobit token NAME`.")
    else:
        rows = [
            [it["name"], it["role"], it["made"][:10], it["by"], it["revoked_by"]] for it in listed
        ]
        print_table(["name", "role", "made", "by", "revoked by"], rows)


def revoke(name: Name, path: FederationOption = HERE, as_json: JsonFlag = False) -> None:
    """End a token, and log out every browser that used it."""
    connect(path).call("DELETE", "tokens", name)
    print_json({"revoked": name}) if as_json else print(f"revoked {name}")
