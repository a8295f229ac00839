"""A node that runs: the sockets, files and clocks around the monitor.

    sources -> feeds -> monitor -> keeper -> spool -> link (and disclosure) ==> coordinator
                          duties <- actions <- results <- link <================/

`results` turns each into one of the `notices`, with advice from `advising`.
`runner` joins these for a node file, and `launch` makes that a process. `api` joins the spool and
the link for a program.
`state` is what they keep on disk, and `lasting` the monitor's part of it.
`control`, `status` and `metrics` let people look in.
"""
