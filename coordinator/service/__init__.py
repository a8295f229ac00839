"""The running coordinator: the engine, with a clock, a disk and sockets around it."""
