"""A glioblastoma patient drawn from formulae and random numbers; no real scan or atlas went into it."""
