# An invented repair shop for network equipment, from which histories are generated.

# Each technique's step type, then its equipment, any of which will do.
techniques:
  alarm review: [Triage, NMS, craft terminal]
  log review: [Triage, log server]
  visual check: [Inspection, camera, microscope]
  end face check: [Inspection, fibre scope, video probe]
  thermal image: [Inspection, IR camera]
  X-ray: [Inspection, Nanomex, Cougar]
  power reading: [Optical test, OPM-1, OPM-2]
  OTDR trace: [Optical test, FTB-730, MT9085]
  spectrum scan: [Optical test, OSA-20, MS9740]
  loopback: [Traffic test, BERT-A, BERT-B]
  soak: [Traffic test, Ixia, Spirent]
  packet capture: [Traffic test, tap, mirror port]
  rail voltages: [Electrical test, multimeter, scope]
  load test: [Electrical test, load bank]
  memory test: [Diagnosis, boot ROM]
  core analysis: [Diagnosis, debugger]
  config diff: [Diagnosis, archive]
  cleaning: [Repair, click pen, wipes]
  splice: [Repair, Fujikura, Sumitomo]
  part swap: [Repair, spares kit]
  upgrade: [Repair, image server]
  rollback: [Repair, archive]
  drying: [Repair, oven]
  report: [Closing, ticket desk]

# A description has one to three symptoms, each in one of its wordings. Faults share symptoms.
symptoms:
  dark: [loss of signal, no light received, receiver dark, optical input absent]
  both ways: [both directions down, whole span out, all channels lost]
  digging: [roadworks nearby, digger on the route, excavation reported]
  weak: [receive power low, weak light level, high attenuation, span loss increased]
  patched: [after patching, since the jumper was moved, following recabling]
  errors: [bit error rate high, frame check sequence errors, corrupted frames, errored seconds]
  flapping: [link flapping, interface bouncing, port goes up and down, intermittent drops]
  bias: [laser bias current high, transmit power falling, transceiver ageing alarm]
  tilt: [amplifier gain tilt, uneven channel powers, optical signal noise ratio poor]
  hot: [temperature high, overheating, thermal alarm, chassis running hot]
  fan: [fan speed low, blower noisy, fan tray stalled, grinding sound]
  reboot: [card rebooting, unexpected reload, module restarts by itself, watchdog reset]
  parity: [memory parity errors, error correcting code faults, bad memory bank]
  crash: [process crashed, core file written, software exception, daemon died]
  dead: [card dead, does not boot, no lights on the board, module not detected]
  supply: [power supply unit failed, rectifier alarm, output voltage unstable, feed lost]
  battery: [battery drains quickly, short backup time, cells swollen]
  session: [border gateway protocol session down, neighbour lost, peering reset]
  change: [after a configuration change, since the maintenance window, new policy pushed]
  loss: [packet loss, traffic discarded, throughput poor, queue drops]

# A step with ? is carried out half of the time.
faults:
  - {share: 10, symptoms: [dark, both ways, digging], plan: "alarm review, power reading?, OTDR trace, splice, power reading"}
  - {share: 8, symptoms: [weak, patched, errors], plan: "power reading, end face check, cleaning, loopback?"}
  - {share: 6, symptoms: [bias, flapping, errors], plan: "alarm review?, power reading, loopback, part swap, soak?"}
  - {share: 4, symptoms: [tilt, weak], plan: "alarm review, spectrum scan, power reading?, part swap, spectrum scan"}
  - {share: 5, symptoms: [fan, hot], plan: "visual check, thermal image?, part swap"}
  - {share: 4, symptoms: [parity, reboot], plan: "log review, memory test, X-ray?, part swap, soak"}
  - {share: 5, symptoms: [crash, reboot], plan: "log review, core analysis, upgrade, soak?"}
  - {share: 3, symptoms: [dead, hot], plan: "visual check, rail voltages, thermal image, X-ray?, part swap"}
  - {share: 4, symptoms: [supply, dead], plan: "alarm review?, rail voltages, load test, part swap"}
  - {share: 2, symptoms: [battery, supply], plan: "visual check?, load test, part swap, load test"}
  - {share: 5, symptoms: [session, change], plan: "log review, config diff, packet capture?, rollback"}
  - {share: 3, symptoms: [loss, change, flapping], plan: "packet capture, config diff?, loopback, soak"}

# Whatever the fault, one case in eight has each of these, which adds a step at the start or the end.
circumstances:
  - {words: [water in the cabinet, after flooding, damp found], first: drying}
  - {words: [warranty claim, root cause requested, customer wants a written analysis], last: report}

# Each site has a favourite piece of equipment for each technique.
sites: [Lyon, Porto, Gdansk]

chatter: [customer reports, urgent, please check, seen twice this week, since this morning,
          raised by the night shift, second ticket, service affecting, engineer on site, see email]

abbreviations:
  loss of signal: LOS
  bit error rate: BER
  frame check sequence: FCS
  optical signal noise ratio: OSNR
  error correcting code: ECC
  power supply unit: PSU
  border gateway protocol: BGP
  receive: rx
  transmit: tx
  power: pwr
  temperature: temp
  interface: intf
  amplifier: amp
  configuration: config
  memory: mem
  battery: batt
  packet: pkt
  neighbour: nbr
  transceiver: xcvr
  maintenance: maint
