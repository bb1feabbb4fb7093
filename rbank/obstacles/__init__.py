"""Learns from failures without a model.

`observe` records each failure of one run and what followed it. `weigh` sets the records of all runs side by
side and chooses each obstacle's remedy. `lessons` keeps one lesson in the pool for each.
"""
