"""The `neuroonc` command."""
