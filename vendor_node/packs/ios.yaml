description: Cisco IOS and IOS XE.
detectors:
  link-down:
    description: An interface or its line protocol is down. The component is the interface.
    log: '-UPDOWN: (?:Line protocol on )?Interface (?P<component>[^\s,]+), changed state to down'
    clear: '%LINEPROTO-5-UPDOWN: Line protocol on Interface (?P<component>[^\s,]+), changed state to up'
    tests:
      - line: '%LINK-3-UPDOWN: Interface TenGigabitEthernet1/4, changed state to down'
        component: TenGigabitEthernet1/4
        expect: 1
      - line: '%LINEPROTO-5-UPDOWN: Line protocol on Interface TenGigabitEthernet1/4, changed state to up'
        expect: 0
  link-flapping:
    description: An interface went down three times in five minutes.
    log: '%LINK-3-UPDOWN: Interface (?P<component>[^\s,]+), changed state to down'
    count: 3
    window: 5m
    tests:
      - &down {line: '%LINK-3-UPDOWN: Interface TenGigabitEthernet1/4, changed state to down'}
      - {<<: *down, after: 1m, expect: 0}
      - {<<: *down, after: 1m, expect: 1}
      - {after: 4m, expect: 0}
  bgp-down:
    description: A BGP session is down. The component is the neighbour's address.
    log: '%BGP-5-ADJCHANGE: neighbor \*?(?P<component>\S+) (?:vpn vrf (?P<instance>\S+) )?Down'
    clear: '%BGP-5-ADJCHANGE: neighbor \*?(?P<component>\S+) (?:vpn vrf (?P<instance>\S+) )?Up'
    tests:
      - {line: '%BGP-5-ADJCHANGE: neighbor 192.0.2.7 Down BGP Notification sent', component: 192.0.2.7, expect: 1}
      - {line: '%BGP-5-ADJCHANGE: neighbor 192.0.2.7 vpn vrf blue Up', expect: 1}
      - {line: '%BGP-5-ADJCHANGE: neighbor 192.0.2.7 Up', expect: 0}
  ospf-down:
    description: An OSPF neighbour has left FULL. The component is the interface.
    log: '%OSPF-5-ADJCHG: Process \S+ Nbr (?P<instance>\S+) on (?P<component>\S+) from FULL to '
    clear: '%OSPF-5-ADJCHG: Process \S+ Nbr (?P<instance>\S+) on (?P<component>\S+) from \w+ to FULL'
    tests:
      - line: '%OSPF-5-ADJCHG: Process 10, Nbr 192.0.2.7 on TenGigabitEthernet1/4 from FULL to DOWN, Neighbor Down: Dead timer expired'
        component: TenGigabitEthernet1/4
        expect: 1
      - line: '%OSPF-5-ADJCHG: Process 10, Nbr 192.0.2.7 on TenGigabitEthernet1/4 from LOADING to FULL, Loading Done'
        expect: 0
  isis-down:
    description: An IS-IS adjacency is lost. The component is the interface.
    log: '%CLNS-5-ADJCHANGE: ISIS.*: Adjacency to \S+ \((?P<component>[^)]+)\) Down'
    clear: '%CLNS-5-ADJCHANGE: ISIS.*: Adjacency to \S+ \((?P<component>[^)]+)\) Up'
    tests:
      - line: '%CLNS-5-ADJCHANGE: ISIS: Adjacency to core2 (TenGigabitEthernet1/4) Down, hold time expired'
        component: TenGigabitEthernet1/4
        expect: 1
      - {line: '%CLNS-5-ADJCHANGE: ISIS: Adjacency to core2 (TenGigabitEthernet1/4) Up, new adjacency', expect: 0}
  bfd-down:
    description: A BFD session of the device went down. The line names no interface.
    log: '%BFDFSM-6-BFD_SESS_DOWN: BFD-SYSLOG: BFD session ld:(?P<instance>\d+)'
    clear: '%BFDFSM-6-BFD_SESS_UP: BFD-SYSLOG: BFD session ld:(?P<instance>\d+)'
    hold: 10m  # A session may come back under another number.
    tests:
      - {line: '%BFDFSM-6-BFD_SESS_DOWN: BFD-SYSLOG: BFD session ld:7 handle:3,is going Down Reason: ECHO FAILURE', expect: 1}
      - {line: '%BFDFSM-6-BFD_SESS_UP: BFD-SYSLOG: BFD session ld:7 handle:3 is going UP', expect: 0}
  low-light:
    description: A transceiver receives too little power. The component is its short name (Te1/4).
    log: '%SFF8472-5-THRESHOLD_VIOLATION: (?P<component>\S+): Rx power low alarm'
    hold: 15m  # No line clears it.
    tests:
      - line: '%SFF8472-5-THRESHOLD_VIOLATION: Te1/4: Rx power low warning; Operating value: -15.0 dBm, Threshold value: -14.4 dBm.'
        expect: 0
      - line: '%SFF8472-5-THRESHOLD_VIOLATION: Te1/4: Rx power low alarm; Operating value: -31.2 dBm, Threshold value: -18.4 dBm.'
        component: Te1/4
        expect: 1
      - {after: 16m, expect: 0}
  hardware-alarm:
    description: The device has raised an alert about its power, fans or temperature.
    log: '%PLATFORM_(?:ENV|FEP)-1-\w*(?:FAULTY|FAIL|FAILED|FAN|TEMP): '
    hold: 1h  # Not every alert has a line that clears it.
    tests:
      - {line: '%PLATFORM_ENV-1-FRU_PS_SIGNAL_FAULTY: POWER_GOOD signal on power supply 2 is faulty', expect: 1}
      - {after: 2h, line: '%PLATFORM_ENV-1-FRU_PS_SIGNAL_OK: power supply 2 is restored', expect: 0}
failures:
  link-failure:
    severity: critical
    signatures:
      - {present: [link-down, bgp-down], within: 4m}
      - {present: [link-down, ospf-down], within: 60s}
      - {present: [link-down, isis-down], within: 60s}
  loss-of-light:
    severity: critical
    signatures: [{present: [low-light, link-down], within: 15m}]
  unstable-link:
    severity: warning
    signatures: [{present: [link-flapping]}]
  hardware-fault:
    severity: warning
    signatures: [{present: [hardware-alarm]}]
