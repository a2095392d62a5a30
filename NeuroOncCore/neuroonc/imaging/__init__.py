"""Volumes and their geometry: reading studies, checking them, aligning them."""
