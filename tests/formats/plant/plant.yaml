vendor: plant
coordinator: 127.0.0.1:$port
inventory: devices.csv
sources:
  - file: plant.log
  - readings: machines.csv
detectors:
  mains: {bit: 0, log: MAINS FAIL, clear: MAINS OK}
  battery: {bit: 1, log: LOW BATTERY, clear: MAINS OK}
  bearing: {bit: 2, learned: [vibration, celsius], budget: 100}
decode:
  1: {meaning: No power}
  2: {meaning: Worn bearing}
