"""Each failure's weight: by severity, as given, or from pairwise judgements."""

from statistics import geometric_mean

from coordinator.federation import Federation
from coordinator.priority.ahp import analyse


def weights(federation: Federation) -> dict[str, float]:
    """Positive weights that add up to 1, in the file's order of failures."""
    settings, failures = federation.settings.priorities, federation.failures
    if settings.weights:
        found = {name: settings.weights.get(name, 1.0) for name in failures}
    else:
        found = {name: 2.0**failure.severity.level for name, failure in failures.items()}
    for group in analyse(settings.judgements or {}):
        # Judgements say nothing of failures outside their group, so severity places the group.
        level = geometric_mean(found[name] for name in group.weights)
        scale = level / geometric_mean(group.weights.values())
        found |= {name: weight * scale for name, weight in group.weights.items()}
    total = sum(found.values())
    return {name: weight / total for name, weight in found.items()}
