vendor: power
coordinator: localhost:7443
inventory: power-inventory.csv
sources:
  - file: power-live.log
detectors:
  on-battery: {bit: 0, log: ON BATTERY, clear: ON MAINS}
  self-test: {bit: 1, log: SELF TEST started, clear: SELF TEST done}
fragments:
  3: [on-battery]
decode:
  3: {meaning: Mains failure, action: Call the utility}
