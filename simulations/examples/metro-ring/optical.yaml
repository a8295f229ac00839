vendor: optical
inventory: optical-inventory.csv

detectors:
  loss-of-signal:
    bit: 0
    log: 'RAISE LOS port=(?P<component>\S+)'
    clear: 'CLEAR LOS port=(?P<component>\S+)'

decode:
  1: {meaning: Fibre cut, action: Run an OTDR trace from the nearest amplifier}
  2: {meaning: A client's card has failed, action: None}
  3: {meaning: A site is on battery, action: None yet}
  4: {meaning: A site has lost power, action: Wait for power before testing its spans}
