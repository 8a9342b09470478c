"""What is known about models, and the one client that calls them."""
