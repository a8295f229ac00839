# A generated ring of 24 sites, each with an optical shelf, a router and a power plant.
name: metro-ring

vendors:
  optical: {bits: 1}
  router: {bits: 3}
  power: {bits: 2}

scopes: scopes.csv

failures:
  fibre-cut:
    id: 1
    kind: span
    severity: critical
    signatures:
      - {present: [optical.0, router.0, router.1], within: 60s, ordered: true}
    explained_by: [line-card, site-dark]
  line-card:
    id: 2
    kind: slot
    severity: critical
    signatures:
      - {present: [router.2]}
    explained_by: [site-dark]
  mains-failure:
    id: 3
    kind: site
    severity: major
    signatures:
      - {present: [power.0]}
    warns_of: [site-dark]
  site-dark:
    id: 4
    kind: site
    severity: critical
    signatures:
      - {present: [power.0, power.1]}
