"""All that the engine writes into a context is quoted here: passages, then links, worth, selection and text."""
