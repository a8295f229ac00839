# yaml-language-server: $$schema=schemas/node.json
# Private to the vendor $vendor: nothing in this file leaves its node.
vendor: $vendor
coordinator: '$coordinator'
tls: certs                          # holds authority.crt, $vendor.crt and $vendor.key
timezone: UTC                       # of log lines that give no zone
inventory: $vendor-inventory.csv    # device,component,scope

sources:
  - syslog: udp://127.0.0.1:$syslog_port

detectors:
  example:
    bit: 0
    log: 'ALARM RAISED'             # searched for in the message, after the header
    clear: 'ALARM CLEARED'

# By failure id, from `corrobit handout $vendor`.
decode:
  0: {meaning: No known failure, action: Look at our own alarms}
