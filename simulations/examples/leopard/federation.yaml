# The example of Das et al.: three companies each recognise one thing in a photo, and share a bit.
name: leopard

vendors:
  wildlife: {bits: 1}
  forestry: {bits: 1}
  urban: {bits: 1}

scopes: [photo-1, photo-2, photo-3, photo-4, photo-5, photo-6, photo-7, photo-8]

failures:
  leopard-in-the-jungle:
    id: 1
    severity: info
    page: false
    signatures:
      - {present: [wildlife.0, forestry.0], absent: [urban.0]}
  leopard-in-the-city:
    id: 2
    severity: critical
    signatures:
      - {present: [wildlife.0, urban.0], absent: [forestry.0]}

settle: 1s
