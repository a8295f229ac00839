vendor: router
inventory: router-inventory.csv

detectors:
  link-down:
    bit: 0
    log: '%LINK-3-UPDOWN: Interface (?P<component>[^\s,]+), changed state to down'
    clear: '%LINK-3-UPDOWN: Interface (?P<component>[^\s,]+), changed state to up'
  bgp-down:
    bit: 1
    log: '%BGP-5-ADJCHANGE: neighbor (?P<component>\S+) Down'
    clear: '%BGP-5-ADJCHANGE: neighbor (?P<component>\S+) Up'
  card-failed:
    bit: 2
    log: '%PLATFORM-2-CARD_FAIL: (?P<component>slot \d+)'
    clear: '%PLATFORM-5-CARD_OK: (?P<component>slot \d+)'

decode:
  1: {meaning: The fault is below us, action: Check that traffic has rerouted}
  2: {meaning: A line card has failed, action: Reseat or replace the card}
  3: {meaning: A site is on battery, action: Prepare to drain it}
  4: {meaning: A site has lost power, action: Check that traffic has rerouted}
