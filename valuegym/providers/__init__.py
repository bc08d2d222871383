"""Reaching a model: wire formats, back ends, the probe, faults and structured answers."""
