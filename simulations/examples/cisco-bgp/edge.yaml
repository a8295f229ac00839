vendor: edge
timezone: America/Los_Angeles
# A line's device is its file's name. A neighbour's AS, as the component, leads to that neighbour.
inventory: edge-inventory.csv

detectors:
  own-reset:
    bit: 0
    log: 'ADJCHANGE : neighbor \S+ Down - User clear requested'
  neighbour-reset:                  # of another vendor's router
    bit: 1
    log: 'ADJCHANGE : neighbor \S+ Down - (?:BGP Notification received, administrative reset|Peer closing down the session).*\(AS: (?P<component>6502\d)\)'

decode:
  1: {meaning: Someone cleared this router's BGP sessions, action: Check the change log}
