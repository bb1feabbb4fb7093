"""One reader per format. Each has `read(records)`, which yields the runs in a file's JSON records."""
