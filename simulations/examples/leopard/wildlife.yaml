vendor: wildlife
inventory: cameras.csv

sources:
  - readings: wildlife-readings.csv

detectors:
  leopard: {bit: 0, classifier: 'classifiers.py:leopard', metrics: [spots, tawny]}

decode:
  1: {meaning: A leopard at home, action: Count it}
  2: {meaning: A stray leopard, action: Send the ranger}
