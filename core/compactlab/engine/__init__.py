"""What runs in production: no Streamlit, no database, and litellm only when a model is called."""
