vendor: optical
coordinator: localhost:7443
inventory: optical-inventory.csv
sources:
  - file: optical-live.log
detectors:
  loss-of-signal: {bit: 0, log: RAISE LOS, clear: CLEAR LOS}
  many-corrections: {bit: 1, log: RAISE FEC-HIGH, clear: CLEAR FEC-HIGH}
fragments:
  1: [loss-of-signal]
  2: [many-corrections]
decode:
  1: {meaning: Fibre cut, action: Run an OTDR trace}
  2: {meaning: Dirty fibre, action: Clean the connectors}
