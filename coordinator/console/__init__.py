"""The operator's web console: pages drawn on the server from the desk's views.

A page only reads. Its forms send their changes to the JSON API, as the commands do.
"""
