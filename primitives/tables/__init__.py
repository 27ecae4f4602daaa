"""Tables of text: reading them as people save them, profiling them and writing them."""
