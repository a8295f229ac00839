"""Five generated machines that run to failure and are replaced, with a reading an hour.

The scenario is the paper's. Its readings are not at hand, so every figure here is our own choice.
Nothing that a learner does changes the stream.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MACHINES = 5
METRICS = ("volt", "rotation", "pressure", "vibration")
TRIGGERS = ("system-utility", "component-utility", "report")
HOUR = 3600.0

_USUAL = np.array([170.0, 450.0, 100.0, 40.0])
_NOISE = np.array([15.0, 50.0, 10.0, 5.0])
_FAILS_TOWARDS = np.array([1, -1, 1, 1])
_WEAR_HOURS = 24
# In units of the noise. New volts and rotations look like the faults of before.
_DRIFT = np.array([3.0, -3.0, 0.0, -2.0])


@dataclass(frozen=True)
class Stream:
    """A row for each reading of one component, in order of time."""

    metrics: tuple[str, ...]
    triggers: tuple[str, ...]
    times: NDArray[np.float64]
    components: NDArray[np.int64]
    readings: NDArray[np.float64]
    raised: NDArray[np.bool_]
    """A column for each trigger."""
    broken: NDArray[np.bool_]


def factory(seed: int, hours: int, drift_at: int | None = None) -> Stream:
    random = np.random.default_rng(seed)
    machines = [_machine(random, hours) for _ in range(MACHINES)]
    shifts, broken = (np.stack(part, axis=1) for part in zip(*machines, strict=True))
    if drift_at is not None:
        shifts[drift_at:] += _DRIFT
    readings = _USUAL + _NOISE * (shifts + random.normal(size=shifts.shape))

    # A broken machine limps on, and a sound one sometimes waits for material.
    slowed = broken | (random.random(broken.shape) < 0.03)
    pace = np.where(slowed, random.uniform(0.4, 0.95, broken.shape), 1)
    parts = random.normal(100, 5, broken.shape) * pace
    line_is_slow = np.broadcast_to(parts.mean(axis=1, keepdims=True) < 94, broken.shape)
    reported = random.random(broken.shape) < np.where(broken, 0.3, 0.005)
    return Stream(
        METRICS,
        TRIGGERS,
        np.arange(hours, dtype=np.float64).repeat(MACHINES) * HOUR,
        np.tile(np.arange(MACHINES), hours),
        readings.reshape(-1, len(METRICS)),
        np.stack([line_is_slow, parts < 80, reported], axis=2).reshape(-1, len(TRIGGERS)),
        broken.ravel(),
    )


def _machine(
    random: np.random.Generator, hours: int
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """One place on the floor: how far its readings lie from the usual, and when it is broken."""
    shifts = []
    broken: list[bool] = []
    age = int(random.integers(150))
    while len(broken) < age + hours:
        sound, down = int(random.integers(200, 800)), int(random.integers(6, 25))
        part, severity = random.integers(len(METRICS)), random.uniform(2.5, 4.5)
        wear = np.clip(np.arange(sound) - (sound - _WEAR_HOURS), 0, None) / _WEAR_HOURS / 3
        life = np.tile(random.normal(0, 0.2, len(METRICS)), (sound + down, 1))
        life[:, part] += _FAILS_TOWARDS[part] * severity * np.append(wear, np.ones(down))
        shifts.append(life)
        broken += [False] * sound + [True] * down
    return np.vstack(shifts)[age : age + hours], np.array(broken[age : age + hours])
