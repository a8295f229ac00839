"""`corrobit check`."""

from typing import Annotated

import typer

from coordinator.commands.options import HERE, FederationArgument, FederationOption
from corrobit.cli import JsonFlag, print_json, print_table, printable

_CLASHES_SHOWN = 3


def check(
    named: FederationArgument = None,
    path: FederationOption = HERE,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a warning.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check the federation, and list the weak points of its signatures and priorities."""
    from dataclasses import asdict

    from coordinator import priority
    from coordinator.classifier.findings import Level, findings
    from coordinator.federation import Federation
    from coordinator.priority.ahp import analyse

    federation = Federation.load(named or path)
    found, weights = findings(federation), priority.weights(federation)
    groups = analyse(federation.settings.priorities.judgements or {})
    warnings = sum(finding.level is Level.WARNING for finding in found)
    if as_json:
        print_json(
            {
                "findings": [asdict(finding) for finding in found],
                "weights": weights,
                "judgements": [asdict(group) for group in groups],
            }
        )
    else:
        for finding in found:
            print(f"{finding.level}: {printable(finding.message)} [{finding.check}]")
        if federation.settings.priorities.given:
            ranked = sorted(weights, key=lambda name: -weights[name])
            print_table(["failure", "weight"], [[it, f"{weights[it]:.4f}"] for it in ranked])
        for group in groups:
            print(
                f"consistency ratio of {len(group.weights)} failures: {group.consistency_ratio:.3f}"
            )
            for clash in group.clashes[:_CLASHES_SHOWN]:
                print(f"  {printable(str(clash))}")
        print(
            f"{printable(federation.name)} is valid. Failures: {len(federation.failures)}, "
            f"bits: {len(federation.layout.bits)}, scopes: {len(federation.scopes)}, "
            f"warnings: {warnings}, notes: {len(found) - warnings}."
        )
    if strict and warnings:
        raise typer.Exit(1)
