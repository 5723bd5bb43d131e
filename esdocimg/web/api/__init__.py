"""The HTTP API's routes. Each parses its request, calls the library and tells the result."""
