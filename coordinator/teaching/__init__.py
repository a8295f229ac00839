"""Teaching a failure from one example.

`patterns` groups what has no name yet, `lessons` writes a signature into the file, `preview` tries
it on the stored bits, `versions` lists and restores what was in force, and `teacher` runs them.
"""
