"""A centre's model of complete resection in glioblastoma, by the method of Marcus 2020."""
