"""A result as DICOM objects that go back into each visit's own study."""
