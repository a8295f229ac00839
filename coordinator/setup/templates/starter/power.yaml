# yaml-language-server: $schema=schemas/node.json
# Private to the vendor power: nothing in this file leaves its node.
vendor: power
coordinator: localhost:7443
tls: certs                          # holds authority.crt, power.crt and power.key
timezone: UTC                       # of log lines that give no zone
# device,component,scope. An empty component stands for the whole device.
inventory: power-inventory.csv

sources:
  - syslog: udp://127.0.0.1:5516

detectors:
  mains-fail: {bit: 0, log: 'MAINS FAIL', clear: 'MAINS OK'}
  low-battery: {bit: 1, log: 'LOW BATTERY', clear: 'MAINS OK'}

decode:                             # by failure id, from `corrobit handout power`
  1: {meaning: Not a power fault, action: None}
  2: {meaning: Mains failure, action: Call the utility}
  3: {meaning: The battery is flat, action: Send a generator}
