"""Any measurements of a tumour's course against a reader's, after Suter et al. 2023."""
