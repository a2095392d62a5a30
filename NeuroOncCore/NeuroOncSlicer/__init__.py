"""What the NeuroOnc modules share inside Slicer: nodes, the worker, the editor and saved state."""
