"""Version 1 of the protocol. `make stubs` generates the modules here from the .proto files."""
