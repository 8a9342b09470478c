"""Drawing messages as HTML, for the app and for notebooks."""
