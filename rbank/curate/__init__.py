"""Looking after a bank: browsing, editing, forgetting, consolidating and merging."""
