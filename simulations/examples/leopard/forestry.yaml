vendor: forestry
inventory: cameras.csv

sources:
  - readings: forestry-readings.csv

detectors:
  jungle: {bit: 0, classifier: 'classifiers.py:jungle', metrics: [leaves, green]}

decode:
  1: {meaning: Our forest is in use, action: Leave it be}
  2: {meaning: One got out, action: Check the fence}
