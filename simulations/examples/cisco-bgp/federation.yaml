# The lab of Cisco's public telemetry recordings (github.com/cisco-ie/telemetry), as if its leaves,
# spines and edge routers came from three vendors.
name: cisco-bgp

vendors:
  leaf: {bits: 2}
  spine: {bits: 2}
  edge: {bits: 2}

scopes: scopes.csv

failures:
  bgp-reset:
    id: 1
    kind: router
    severity: major
    # The router's own word, with that of a neighbour from another vendor.
    signatures:
      - {present: [leaf.0, spine.1], within: 10s}
      - {present: [leaf.0, edge.1], within: 10s}
      - {present: [spine.0, leaf.1], within: 10s}
      - {present: [edge.0, leaf.1], within: 10s}
