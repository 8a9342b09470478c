"""The Compare page: Ask, Grid and Probes."""
