"""Pure, fast functions of labels and geometry."""
