"""Charts and reports of results. Nothing in the lab imports from here."""
