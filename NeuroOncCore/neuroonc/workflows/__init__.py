"""One function per job. Panels and the command call these."""
