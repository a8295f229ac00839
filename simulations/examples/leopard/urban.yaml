vendor: urban
inventory: cameras.csv

sources:
  - readings: urban-readings.csv

detectors:
  city: {bit: 0, classifier: 'classifiers.py:city', metrics: [edges, grey]}

decode:
  1: {meaning: Not in town, action: None}
  2: {meaning: Danger in town, action: Clear the streets}
