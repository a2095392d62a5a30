"""The MeningiomaResectability module: its logic, its views and the steps of its wizard."""
