vendor: power
inventory: power-inventory.csv

detectors:
  mains-fail: {bit: 0, log: 'MAINS FAIL', clear: 'MAINS OK'}
  low-battery: {bit: 1, log: 'LOW BATTERY', clear: 'MAINS OK'}

decode:
  1: {meaning: Not a power fault, action: None}
  2: {meaning: Not a power fault, action: None}
  3: {meaning: Mains failure, action: Call the utility}
  4: {meaning: The battery is flat, action: Send a generator}
