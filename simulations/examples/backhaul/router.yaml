vendor: router
coordinator: localhost:7443
inventory: router-inventory.csv
sources:
  - file: router-live.log
detectors:
  link-down: {bit: 0, log: uplink down, clear: uplink up}
  bgp-down: {bit: 1, log: neighbor Down, clear: neighbor Up}
  crc-errors: {bit: 2, log: CRC errors rising, clear: CRC errors normal}
  busy: {bit: 3, log: CPU high, clear: CPU normal}
fragments:
  1: [link-down, bgp-down]
  2: [bgp-down]                     # a wrong guess, which the tickets will show
decode:
  1: {meaning: The fault is below us, action: Check that traffic has rerouted}
