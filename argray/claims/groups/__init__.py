"""From the neighbour graph to claims."""
