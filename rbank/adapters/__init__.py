"""Plugs rbank into agent frameworks. Only the module of each framework imports it."""
