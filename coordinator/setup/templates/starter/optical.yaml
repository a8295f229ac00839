# yaml-language-server: $schema=schemas/node.json
# Private to the vendor optical: nothing in this file leaves its node.
vendor: optical
coordinator: localhost:7443
tls: certs                          # holds authority.crt, optical.crt and optical.key
timezone: UTC                       # of log lines that give no zone
# device,component,scope. An empty component stands for the whole device.
inventory: optical-inventory.csv

sources:
  - syslog: udp://127.0.0.1:5514

detectors:
  loss-of-signal:
    bit: 0
    log: 'RAISE LOS port=(?P<component>\S+)'      # searched for in the message, after the header
    clear: 'CLEAR LOS port=(?P<component>\S+)'    # without it, the bit drops after `hold` (60s)

decode:                             # by failure id, from `corrobit handout optical`
  1: {meaning: Fibre cut, action: Run an OTDR trace from the nearest amplifier}
  2: {meaning: A site is on battery, action: None yet}
  3: {meaning: A site has lost power, action: Wait for power before testing the span}
