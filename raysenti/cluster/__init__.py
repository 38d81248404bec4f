"""Everything that touches Ray: starting or joining it, mapping over Ray Data, and training under Ray Train."""
