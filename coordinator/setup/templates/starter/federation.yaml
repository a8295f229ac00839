# yaml-language-server: $schema=schemas/federation.json
# The operator's file. It holds no meaning of any bit: each vendor keeps those to itself.
# After adding a vendor, run `corrobit init` again for its certificate and starter file.
name: metro

vendors:
  optical: {bits: 4}
  router: {bits: 8}
  power: {bits: 2}

scopes: scopes.csv                  # scope,kind,depends_on; further columns travel with a page

failures:
  fibre-cut:
    id: 1                           # its position in the one-hot; never reuse one
    kind: span
    severity: critical              # info, warning, minor, major or critical
    signatures:
      - {present: [optical.0, router.0, router.1], within: 60s, ordered: true}
    explained_by: [site-dark]       # at a scope that this one depends on
  mains-failure:
    id: 2
    kind: site
    severity: major
    signatures:
      - {present: [power.0]}
  site-dark:
    id: 3
    kind: site
    severity: critical
    signatures:
      - {present: [power.0, power.1]}

# For nodes. Those on other machines need 0.0.0.0 here, and `corrobit init . --host NAME`.
listen: localhost:7443

# settle: 10s                       # a page waits this long for more evidence
# flap: 5m                          # a failure that is back this soon is the same incident
# delivery:
#   alertmanager:
#     - url: http://127.0.0.1:9093  # with the route in alertmanager.yml
