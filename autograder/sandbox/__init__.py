"""Running students' code in other processes. Start with `protocol.py`."""
