"""Reads the runs that agents save, in any format, as one transcript type."""
