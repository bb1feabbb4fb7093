"""How results look in a terminal, in Markdown and in a browser."""
