"""Outlining a meningioma from a click."""
