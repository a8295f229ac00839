"""From the failures that were reported to those that were not. Nothing here keeps state.

`nearness` says how far scopes are from each other, `likelihood` what an event would look like,
`posterior` where one is, and `areas` how many there are. `reference` has the published methods.
"""
