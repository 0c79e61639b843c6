"""One module per group of commands. Each has an `app`, and imports what is heavy when it runs."""
