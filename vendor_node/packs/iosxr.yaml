description: Cisco IOS XR.
detectors:
  link-down:
    description: An interface is down. The component is the interface.
    log: '%PKT_INFRA-LINK-3-UPDOWN ?: Interface (?P<component>[^\s,]+), changed state to Down'
    clear: '%PKT_INFRA-LINK-3-UPDOWN ?: Interface (?P<component>[^\s,]+), changed state to Up'
    tests:
      - line: 'ifmgr[31]: %PKT_INFRA-LINK-3-UPDOWN : Interface HundredGigE0/1/0/6, changed state to Down'
        component: HundredGigE0/1/0/6
        expect: 1
      - {line: 'ifmgr[31]: %PKT_INFRA-LINK-3-UPDOWN : Interface HundredGigE0/1/0/6, changed state to Up', expect: 0}
  link-flapping:
    description: An interface went down three times in five minutes.
    log: '%PKT_INFRA-LINK-3-UPDOWN ?: Interface (?P<component>[^\s,]+), changed state to Down'
    count: 3
    window: 5m
    tests:
      - &down {line: '%PKT_INFRA-LINK-3-UPDOWN : Interface HundredGigE0/1/0/6, changed state to Down'}
      - {<<: *down, after: 1m, expect: 0}
      - {<<: *down, after: 1m, expect: 1}
      - {after: 4m, expect: 0}
  bgp-down:
    description: A BGP session is down. The component is the neighbour's address.
    log: '%ROUTING-BGP-5-ADJCHANGE(?:_DETAIL)? ?: neighbor (?P<component>\S+) Down(?:.*\(VRF: (?P<instance>[^);]+))?'
    clear: '%ROUTING-BGP-5-ADJCHANGE(?:_DETAIL)? ?: neighbor (?P<component>\S+) Up(?:.*\(VRF: (?P<instance>[^);]+))?'
    tests:
      - line: 'bgp[88]: %ROUTING-BGP-5-ADJCHANGE : neighbor 192.0.2.5 Down - Interface flap (VRF: default) (AS: 64500)'
        component: 192.0.2.5
        expect: 1
      - {line: 'bgp[88]: %ROUTING-BGP-5-ADJCHANGE : neighbor 192.0.2.5 Up (VRF: blue) (AS: 64501)', expect: 1}
      - {line: 'bgp[88]: %ROUTING-BGP-5-ADJCHANGE : neighbor 192.0.2.5 Up (VRF: default) (AS: 64500)', expect: 0}
  bgp-cleared:
    description: Someone has reset a BGP session on this device by hand.
    log: '%ROUTING-BGP-5-ADJCHANGE(?:_DETAIL)? ?: neighbor \S+ Down - User clear requested'
    tests:
      - line: 'bgp[88]: %ROUTING-BGP-5-ADJCHANGE : neighbor 192.0.2.5 Down - User clear requested (VRF: default) (AS: 64500)'
        expect: 1
      - {after: 61s, expect: 0}
  bgp-prefix-limit:
    description: A neighbour nears or has passed its limit of prefixes. The component is its address.
    log: '%ROUTING-BGP-\d-MAXPFX\w* ?: No\. of .* prefixes received from (?P<component>\S*[^\s:])'
    hold: 5m
    tests:
      - line: 'bgp[88]: %ROUTING-BGP-5-MAXPFX : No. of IPv4 Unicast prefixes received from 192.0.2.5 has reached 751, max 1000'
        component: 192.0.2.5
        expect: 1
  ospf-down:
    description: An OSPF neighbour has left FULL. The component is the interface.
    log: '%ROUTING-OSPF-5-ADJCHG ?: Process \S+ Nbr (?P<instance>\S+) on (?P<component>\S+) in area \S+ from FULL to '
    clear: '%ROUTING-OSPF-5-ADJCHG ?: Process \S+ Nbr (?P<instance>\S+) on (?P<component>\S+) in area \S+ from \w+ to FULL'
    tests:
      - line: 'ospf[41]: %ROUTING-OSPF-5-ADJCHG : Process 10, Nbr 192.0.2.5 on HundredGigE0/1/0/6 in area 0 from FULL to DOWN, Neighbor Down: interface down or detached'
        component: HundredGigE0/1/0/6
        expect: 1
      - line: 'ospf[41]: %ROUTING-OSPF-5-ADJCHG : Process 10, Nbr 192.0.2.5 on HundredGigE0/1/0/6 in area 0 from LOADING to FULL, Loading Done'
        expect: 0
  isis-down:
    description: An IS-IS adjacency is lost. The component is the interface.
    log: '%ROUTING-ISIS-5-ADJCHANGE ?: .*Adjacency to \S+ \((?P<component>[^)]+)\) \((?P<instance>L\w+)\) Down'
    clear: '%ROUTING-ISIS-5-ADJCHANGE ?: .*Adjacency to \S+ \((?P<component>[^)]+)\) \((?P<instance>L\w+)\) Up'
    tests:
      - line: 'isis[60]: %ROUTING-ISIS-5-ADJCHANGE : Adjacency to core2 (HundredGigE0/1/0/6) (L2) Down, Holdtime expired'
        component: HundredGigE0/1/0/6
        expect: 1
      - line: 'isis[60]: %ROUTING-ISIS-5-ADJCHANGE : ISIS (core): Adjacency to core2 (HundredGigE0/1/0/6) (L2) Up, New adjacency'
        expect: 0
  bfd-down:
    description: A BFD session is down. The component is the interface.
    log: '%L2-BFD-6-SESSION_STATE_DOWN ?: BFD session to neighbor (?P<instance>\S+) on interface (?P<component>\S+)'
    clear: '%L2-BFD-6-SESSION_STATE_UP ?: BFD session to neighbor (?P<instance>\S+) on interface (?P<component>\S+)'
    tests:
      - line: 'bfd_agent[12]: %L2-BFD-6-SESSION_STATE_DOWN : BFD session to neighbor 192.0.2.5 on interface HundredGigE0/1/0/6 has gone down. Reason: Control timer expired'
        component: HundredGigE0/1/0/6
        expect: 1
      - line: 'bfd_agent[12]: %L2-BFD-6-SESSION_STATE_UP : BFD session to neighbor 192.0.2.5 on interface HundredGigE0/1/0/6 is up'
        expect: 0
  low-light:
    description: A lane has lost its signal or is low. The component is the controller (Optics0/1/0/6).
    log: '%PKT_INFRA-FM-\d-FAULT_\w+ ?: \w+ :OPTICS RX (?P<instance>LOS[^:]*|POWER[^:]*LOW ALARM[^:]*):DECLARE :.*(?P<component>Optics\S+)'
    clear: '%PKT_INFRA-FM-\d-FAULT_\w+ ?: \w+ :OPTICS RX (?P<instance>LOS[^:]*|POWER[^:]*LOW ALARM[^:]*):CLEAR :.*(?P<component>Optics\S+)'
    tests:
      - line: 'optics_driver[5]: %PKT_INFRA-FM-3-FAULT_MAJOR : ALARM_MAJOR :OPTICS RX LOS LANE-0 :DECLARE :0/1/CPU0:  Optics0/1/0/6'
        component: Optics0/1/0/6
        expect: 1
      - line: 'optics_driver[5]: %PKT_INFRA-FM-3-FAULT_MAJOR : ALARM_MAJOR :OPTICS RX LOS LANE-1 :CLEAR :0/1/CPU0:  Optics0/1/0/6'
        expect: 1
      - line: 'optics_driver[5]: %PKT_INFRA-FM-3-FAULT_MAJOR : ALARM_MAJOR :OPTICS RX LOS LANE-0 :CLEAR :0/1/CPU0:  Optics0/1/0/6'
        expect: 0
  hardware-alarm:
    description: A major or critical alarm stands on a power module or fan tray.
    log: '%PKT_INFRA-FM-[23]-FAULT_\w+ ?: \w+ :.*:DECLARE :(?P<instance>\d+/(?:PM|PT|FT)[^:\s]*)'
    clear: '%PKT_INFRA-FM-[23]-FAULT_\w+ ?: \w+ :.*:CLEAR :(?P<instance>\d+/(?:PM|PT|FT)[^:\s]*)'
    tests:
      - {line: 'envmon[7]: %PKT_INFRA-FM-3-FAULT_MAJOR : ALARM_MAJOR :Power Module Error (PM_NO_INPUT_DETECTED) :DECLARE :0/PM0:', expect: 1}
      - {line: 'envmon[7]: %PKT_INFRA-FM-3-FAULT_MAJOR : ALARM_MAJOR :Power Module Error (PM_NO_INPUT_DETECTED) :CLEAR :0/PM0:', expect: 0}
  asic-error:
    description: A forwarding chip has reported an error.
    log: '%PLATFORM-CIH-\d-ASIC_ERROR'
    hold: 5m
    tests:
      - {line: 'fia_driver[3]: %PLATFORM-CIH-5-ASIC_ERROR_SPECIAL_HANDLE : fia[1]: An error has occurred', expect: 1}
failures:
  link-failure:
    severity: critical
    signatures:
      - {present: [link-down, bgp-down], within: 4m}
      - {present: [link-down, ospf-down], within: 60s}
      - {present: [link-down, isis-down], within: 60s}
  loss-of-light:
    severity: critical
    signatures: [{present: [low-light, link-down], within: 60s}]
  silent-path-failure:
    severity: critical
    signatures: [{present: [bfd-down], absent: [link-down]}]
  unstable-link:
    severity: warning
    signatures: [{present: [link-flapping]}]
  hardware-fault:
    severity: warning
    signatures: [{present: [hardware-alarm]}, {present: [asic-error]}]
