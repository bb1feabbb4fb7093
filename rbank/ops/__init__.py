"""The operations. Each returns data and prints nothing."""
