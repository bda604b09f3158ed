"""Each peer's best recipes: python -m benchmarks.peers TOOL RECIPE OUTPUT INPUT...

No peer is asked for a stable order, which mrsort gives and they are faster without.
"""
