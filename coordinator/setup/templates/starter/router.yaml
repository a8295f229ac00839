# yaml-language-server: $schema=schemas/node.json
# Private to the vendor router: nothing in this file leaves its node.
vendor: router
coordinator: localhost:7443
tls: certs                          # holds authority.crt, router.crt and router.key
timezone: UTC                       # of log lines that give no zone
# device,component,scope. An empty component stands for the whole device.
inventory: router-inventory.csv

sources:
  - syslog: udp://127.0.0.1:5515

detectors:
  link-down:
    bit: 0
    log: 'Interface (?P<component>\S+), changed state to down'
    clear: 'Interface (?P<component>\S+), changed state to up'
  bgp-down:
    bit: 1
    log: 'neighbor (?P<component>\S+) Down'
    clear: 'neighbor (?P<component>\S+) Up'

decode:                             # by failure id, from `corrobit handout router`
  1: {meaning: The fault is below us, action: Check that traffic has rerouted}
  2: {meaning: A site is on battery, action: Prepare to drain it}
  3: {meaning: A site has lost power, action: Check that traffic has rerouted}
