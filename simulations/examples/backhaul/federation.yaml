# The operator knows what can fail, but not which bits each failure sets.
name: backhaul
listen: localhost:7443

vendors:
  optical: {bits: 2}
  router: {bits: 4}
  power: {bits: 2}

failures:
  fibre-cut:
    id: 1
    kind: span
    severity: critical
    signatures:
      - {present: awaited, within: 60s}
  dirty-fibre:                      # it still carries traffic, with errors
    id: 2
    kind: span
    severity: minor
    signatures:
      - {present: awaited}
  mains-failure:
    id: 3
    kind: site
    signatures:
      - {present: awaited}
