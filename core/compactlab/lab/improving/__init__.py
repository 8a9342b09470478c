"""Having a model propose better summary prompts, and finding out whether they are."""
