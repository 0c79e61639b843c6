"""The operations behind the commands. `flipwatch` exports the public ones."""
