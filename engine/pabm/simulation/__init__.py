"""The day loop, which wires the five stages, and the record that it leaves."""
