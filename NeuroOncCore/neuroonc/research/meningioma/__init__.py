"""A centre's model of gross total resection, by the procedure of Musigmann 2022."""
