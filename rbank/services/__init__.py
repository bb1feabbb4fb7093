"""Files, formats, the search index and models: what the operations are built from."""
