"""The listening daemon: its sockets, its routes and the APIs that other tools speak."""
