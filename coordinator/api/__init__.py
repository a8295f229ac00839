"""The operator's API: `desk` holds the logic, `web` serves it as JSON and `client` calls it.

It is plain HTTP on a port of its own and takes a token, so a vendor's certificate opens nothing.
"""
