"""Why an incident has its name and its rank, and what became of it."""

from collections.abc import Mapping

from coordinator.api import listing
from coordinator.api.views import Explanation, HistoryLine, Rival, SignatureView, Told
from coordinator.classifier.verdict import judge
from coordinator.delivery.queue import Queue
from coordinator.engine import Summary
from coordinator.engine.state import State
from coordinator.engine.summary import summarise
from coordinator.federation import Federation, Signature
from coordinator.store.archive import Archive
from corrobit.times import format_time

_SYMPTOMS_SHOWN = 100


def explain(
    found: Summary, state: State, history: list[HistoryLine], told: list[Told]
) -> Explanation:
    federation, ranked = state.federation, listing.ranked(state)
    failure = federation.failures.get(found["failure"] or "")
    weight = state.weights.get(found["failure"] or "")
    rank = next((n for n, it in enumerate(ranked, 1) if it.id == found["id"]), None)
    ahead = ranked[: (rank or 1) - 1]
    weightier = sum(state.weights.get(it.failure or "", 0) > (weight or 0) for it in ahead)
    symptoms = [it for it in ranked if it.cause == found["id"]]
    cause = state.board.by_id.get(found["cause"] or "")
    signatures = [signature_view(it, federation) for it in failure.signatures] if failure else []
    scope = federation.scopes.get(found["scope"])
    return {
        "incident": {**found, "rank": rank},
        "kind": scope.kind if scope else None,
        "weight": weight,
        "weighed_by": weighed_by(federation),
        "weightier": weightier,
        "older": len(ahead) - weightier,
        "open": len(ranked),
        "bits_now": _bits_now(found, state),
        "signature": next((it for it in signatures if it["present"] == found["signature"]), None),
        "runner_up": _runner_up(found, state),
        "runbook": failure.runbook if failure else None,
        "cause": summarise(cause, federation) if cause else None,
        "symptoms": [summarise(it, federation) for it in symptoms[:_SYMPTOMS_SHOWN]],
        "symptom_count": len(symptoms),
        "history": history,
        "told": told,
    }


def history_of(id: str, archive: Archive) -> list[HistoryLine]:
    return [
        {"time": format_time(time), "kind": kind, "text": text, "by": by}
        for _, time, kind, text, by in archive.events(id)
    ]


def told_of(id: str, archive: Archive, queues: Mapping[str, Queue]) -> list[Told]:
    return [
        {
            "receiver": it.receiver,
            "kind": it.notice.kind,
            "queued": format_time(it.notice.time),
            "delivered": format_time(it.finished) if it.finished and not it.error else None,
            "error": it.error
            if it.finished or it.receiver not in queues
            else queues[it.receiver].error,
        }
        for it in archive.deliveries(id)
    ]


def weighed_by(federation: Federation) -> str:
    priorities = federation.settings.priorities
    return "weights" if priorities.weights else "judgements" if priorities.given else "severity"


def signature_view(signature: Signature, federation: Federation) -> SignatureView:
    layout = federation.layout
    return {
        "present": [layout.bits[position] for position in signature.sequence],
        "absent": layout.names(signature.absent),
        "within": signature.within,
        "ordered": signature.ordered,
    }


def bits_at(scope: str, names: list[str], state: State) -> dict[str, str]:
    bits, positions = state.bits.get(scope), state.federation.layout.positions
    return {
        name: str(bits.ones >> positions[name] & 1)
        if bits and name in positions and bits.known >> positions[name] & 1
        else "unknown"
        for name in names
    }


def _bits_now(incident: Summary, state: State) -> dict[str, str]:
    evidence = incident["evidence"]
    names = [*incident["signature"], *evidence["seen"], *evidence["unexplained"]]
    return bits_at(incident["scope"], names, state)


def _runner_up(incident: Summary, state: State) -> Rival | None:
    layout, evidence = state.federation.layout, incident["evidence"]
    scope = state.federation.scopes.get(incident["scope"])
    own = layout.mask(evidence["seen"])
    known = ((1 << len(layout.bits)) - 1) & ~layout.mask(evidence["unknown"])
    verdict = judge(state.namer, own, known, scope.kind if scope else None)
    # Under a later version of the federation, these bits may well name another failure.
    for match in [*(named.match for named in verdict.named), verdict.runner_up]:
        if match and match.failure.name != incident["failure"]:
            return {
                "failure": match.failure.name,
                "seen": layout.names(match.seen),
                "unseen": layout.names(match.missing | match.unknown),
            }
    return None
