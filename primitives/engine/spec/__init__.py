"""The spec: a harmonization as ordered steps, in versioned JSON."""
