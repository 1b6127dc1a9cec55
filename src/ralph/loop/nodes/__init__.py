"""One module per node of the graph. A node returns the name of the next."""
