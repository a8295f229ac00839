"""An inference as one picture."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from coordinator.api.atlas import Atlas
from coordinator.federation import Scopes
from coordinator.inference.areas import Inference
from coordinator.inference.evidence import Seen
from coordinator.inference.nearness import Nearness, Numbers


def draw(
    inference: Inference, nearness: Nearness, seen: Numbers, scopes: Scopes, path: Path
) -> None:
    places = Atlas(scopes).places
    at = np.array([places[id] for id in nearness.ids]).conj()
    area, many = float(np.clip(60_000 / len(at), 1, 90)), len(at) > 5000
    failed, healthy = seen == Seen.FAILED, seen == Seen.HEALTHY
    inferred = np.isin(np.arange(len(at)), inference.affected()) & ~failed
    # A scope's id stays text, even with dollar signs in it.
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = Figure((9, 8), layout="constrained")
        axes = figure.subplots()
        for label, chosen, colour, marker, size in [
            ("no word", ~(failed | healthy | inferred), "#c3c9d1", "o", area / 3),
            ("healthy", healthy, "#4c9a70", "o", area / 3),
            ("inferred", inferred, None, "o", area),
            ("reported", failed, "#1b2028", "s", max(area, 4)),
        ]:
            if not chosen.any():
                continue
            x, y, fill = at[chosen].real, at[chosen].imag, colour or inference.probabilities[chosen]
            text = f"{label} ({chosen.sum():,})"
            dots = axes.scatter(x, y, size, fill, marker=marker, lw=0, label=text, rasterized=many)
            if colour is None:
                dots.set(cmap="OrRd", clim=(0, 1))
                figure.colorbar(dots, shrink=0.6, label="probability that it has failed")
        for event in inference.events:
            centre, box = (at[event.seed].real, at[event.seed].imag), {"fc": "#fffa", "lw": 0}
            axes.plot(*centre, "*", ms=18, mfc="#1d58b8", mec="white")
            name = nearness.ids[event.seed]
            axes.annotate(name, centre, (12, 10), textcoords="offset points", bbox=box)
        count = len(inference.events)
        axes.set(title=f"{count or 'No'} area event{'s' * (count > 1)}", aspect="equal")
        axes.set_axis_off()
        figure.legend(loc="outside lower center", ncols=4, markerscale=(90 / area) ** 0.5)
        figure.savefig(path, dpi=110)
