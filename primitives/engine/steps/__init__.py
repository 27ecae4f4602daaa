"""One module for each step of a spec. `step` says what a step must tell, and `registry` lists them."""
