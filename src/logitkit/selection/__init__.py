"""Choose a penalty by how well its fits predict rows that they have not seen."""
