"""Studies on a centre's own data. They need the extra `study`."""
