name: sample
vendors:
  plant: {bits: 4}
scopes: [north, south, east, west]
failures:
  power-cut: {id: 1, severity: critical, signatures: {present: [plant.0, plant.1]}}
  worn-bearing: {id: 2, signatures: {present: plant.2}}
settle: 0s
retention: 36500d
listen: 127.0.0.1:$port
http: 127.0.0.1:0
delivery: {webhooks: {url: '$pager', secret_file: secret}}
