"""Parts of the graph as W3C PROV documents."""
