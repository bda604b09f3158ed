import sys
from importlib import import_module

tool, recipe, *arguments = sys.argv[1:]
getattr(import_module(f"benchmarks.peers.{tool}"), recipe)(*arguments)
