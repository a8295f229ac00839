vendor: leaf
timezone: America/Los_Angeles
timezones: {leaf4: UTC}             # its clock was set seven hours ahead of the others
# A line's device is its file's name. A neighbour's AS, as the component, leads to that neighbour.
inventory: leaf-inventory.csv

detectors:
  own-reset:
    bit: 0
    log: 'ADJCHANGE : neighbor \S+ Down - User clear requested'
  neighbour-reset:                  # of another vendor's router
    bit: 1
    log: 'ADJCHANGE : neighbor \S+ Down - (?:BGP Notification received, administrative reset|Peer closing down the session).*\(AS: (?P<component>6501\d|6550\d)\)'

decode:
  1: {meaning: Someone cleared this router's BGP sessions, action: Check the change log}
