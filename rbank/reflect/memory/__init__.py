"""Does memory help? The evidence for memory as a whole and for each lesson."""
