"""Seeded damage to good inputs. CORROBIT_FUZZ multiplies how much is tried."""

import os
import random

EFFORT = int(os.environ.get("CORROBIT_FUZZ", "1"))
_AWKWARD = [
    *(bytes([char]) for char in b"\0\xff\n\r\t \"'\\,;:.-+*?|{}[]()<>&!%#=0"),
    *(
        it.encode()
        for it in ("²", "٣", "İ", "\ufeff", "\u2028", "\x85", "nan", "inf", "1e999", "-1")
    ),
    *(
        b"9" * 20,
        b"9" * 5000,
        b"0000",
        b"9999",
        b"0001",
        b"!!binary ",
        b"!!int ",
        b"null",
        b"[[[]]]",
    ),
]


def mutants(seeds, count):
    chance = random.Random(0)
    for _ in range(count * EFFORT):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 3)):
            start, other = chance.randint(0, len(data)), chance.choice(seeds)
            spliced = other[(at := chance.randint(0, len(other))) : at + chance.randrange(20)]
            new = chance.choice([b"", chance.randbytes(1), spliced, *chance.sample(_AWKWARD, 3)])
            data[start : start + chance.choice([0, 1, 1, 2, 4, 12])] = new
        yield bytes(data)
