"""Finds lessons that are alike, or that disagree. Nothing here may be a reason to drop one."""
