"""Results as words, JSON, tables and folders."""
