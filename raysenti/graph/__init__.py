"""The knowledge graph: triples from text, and the names and vectors of their parts."""
