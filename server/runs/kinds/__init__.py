"""One module for each kind of decision. `registry` lists them; `runs/decision.py` says what each may override."""
