"""The PDF report: one layout for every job, made from its Summary. Pictures need only Pillow."""
